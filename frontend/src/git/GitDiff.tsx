import { LanguageDescription, syntaxHighlighting } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { goToNextChunk, goToPreviousChunk, MergeView } from "@codemirror/merge";
import { EditorState, type StateCommand, StateEffect } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { ArrowDown, ArrowUp, Check, CircleAlert, FileQuestionMark } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { hasCode, messageOf } from "../api/client";
import { openFile } from "../editor/actions";
import { highlighting } from "../editor/theme";
import { baseName, join, parentOf } from "../files/paths";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { isTransient } from "../workbench/calls";
import { useArea } from "../workbench/focus";
import { type Model, useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { run } from "./actions";
import { readVersion, textOf } from "./api";
import type { DiffTarget } from "./showDiff";
import "./diff.css";

const MAX_BYTES = 8 * 1024 * 1024;
const DIFF = { scanLimit: 5000, timeout: 1000 };

/** Null stands for a version that is not text. */
type Sides = { before: string | null; after: string | null } | { error: unknown };

async function readSides({ session, files }: Model, target: DiffTarget): Promise<Sides> {
  const { repo, path, oldPath, of } = target;
  const version = (path: string, revision?: string) =>
    readVersion(session.id, revision ? { repo, path, revision } : { repo, path });
  const onDisk = () =>
    files.read(join(repo, path), MAX_BYTES).then(
      (file) => file?.bytes,
      (error) => (hasCode(error, "file_not_found") ? null : Promise.reject(error)),
    );
  const sides = await Promise.all(
    of === "unstaged"
      ? [version(path), onDisk()]
      : of === "staged"
        ? [version(oldPath ?? path, "HEAD"), version(path)]
        : [version(oldPath ?? path, `${of}^`), version(path, of)],
  );
  const [before = "", after = ""] = sides.map((bytes) => (bytes ? textOf(bytes) : ""));
  return { before, after };
}

function namesOf(of: string): [string, string] {
  if (of === "unstaged") return ["Staged or committed", "Working copy"];
  return of === "staged" ? ["Last commit", "Staged"] : ["Before", of.slice(0, 7)];
}

/** Two versions of a file side by side. It follows changes to either. */
export default function GitDiff(target: DiffTarget) {
  const { repo, path, oldPath, of } = target;
  const model = useModel();
  const { live } = useSession();
  const { version, statuses } = useStore(model.git);
  const [saves, setSaves] = useState(0);
  const [sides, setSides] = useState<Sides>();
  const view = useRef<MergeView>(null);
  const root = useRef<HTMLDivElement>(null);
  const absolute = join(repo, path);
  useArea("editor", sides !== undefined, {
    focus: () => (view.current?.b ?? root.current)?.focus(),
  });
  const file = statuses.get(repo)?.files.find((each) => each.path === path);

  useEffect(() => {
    if (of !== "unstaged") return;
    return model.watcher.watch(parentOf(absolute), (names) => {
      if (!names || names.includes(baseName(absolute))) setSaves((count) => count + 1);
    });
  }, [model, absolute, of]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the counts say when to read again.
  useEffect(() => {
    if (!live) return;
    let wanted = true;
    readSides(model, { repo, path, oldPath, of }).then(
      (read) => wanted && setSides(read),
      (error) => wanted && setSides((old) => (old && isTransient(error) ? old : { error })),
    );
    return () => {
      wanted = false;
    };
  }, [model, live, repo, path, oldPath, of, version, saves]);

  const go = (command: StateCommand) => () => view.current && command(view.current.b);
  const paths = oldPath ? [path, oldPath] : [path];
  return (
    <div ref={root} className="git-diff" tabIndex={-1}>
      <header>
        <p className="truncate" title={absolute}>
          {oldPath && <span className="muted">{oldPath} → </span>}
          <strong>{path}</strong>
        </p>
        <IconButton
          icon={ArrowUp}
          label="Previous change (Shift+F7)"
          small
          onClick={go(goToPreviousChunk)}
        />
        <IconButton icon={ArrowDown} label="Next change (F7)" small onClick={go(goToNextChunk)} />
        <Button small onClick={() => openFile(model, absolute)}>
          Open the file
        </Button>
        {of === "unstaged" && file?.unstaged && (
          <Button small onClick={() => run(model, "stage", { repo, paths })}>
            Stage
          </Button>
        )}
        {of === "staged" && file?.staged && (
          <Button small onClick={() => run(model, "unstage", { repo, paths })}>
            Unstage
          </Button>
        )}
      </header>
      {!sides ? (
        <Spinner label="Loading…" />
      ) : "error" in sides ? (
        <EmptyState icon={CircleAlert} title="These versions cannot be compared">
          {messageOf(sides.error)}
        </EmptyState>
      ) : sides.before === null || sides.after === null ? (
        <EmptyState icon={FileQuestionMark} title="This file is not text" />
      ) : sides.before.replace(/\r\n?/g, "\n") === sides.after.replace(/\r\n?/g, "\n") ? (
        <EmptyState icon={Check} title="No lines differ">
          {sides.before !== sides.after && "Only the line ends do."}
        </EmptyState>
      ) : (
        <SideBySide view={view} path={path} of={of} before={sides.before} after={sides.after} />
      )}
    </div>
  );
}

interface SideBySideProps {
  view: { current: MergeView | null };
  path: string;
  of: string;
  before: string;
  after: string;
}

function SideBySide({ view, path, of, before, after }: SideBySideProps) {
  const host = useRef<HTMLDivElement>(null);
  const scrolled = useRef(0);
  const [nameBefore, nameAfter] = namesOf(of);

  useEffect(() => {
    const side = (doc: string, name: string) => ({
      doc,
      extensions: [
        lineNumbers(),
        syntaxHighlighting(highlighting),
        EditorState.readOnly.of(true),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": `${name} version of ${baseName(path)}` }),
        keymap.of([
          { key: "F7", run: goToNextChunk, shift: goToPreviousChunk, preventDefault: true },
        ]),
      ],
    });
    const merge = new MergeView({
      a: side(before, nameBefore),
      b: side(after, nameAfter),
      parent: host.current ?? undefined,
      collapseUnchanged: { margin: 3, minSize: 6 },
      diffConfig: DIFF,
    });
    view.current = merge;
    merge.dom.scrollTop = scrolled.current;
    const language = LanguageDescription.matchFilename(languages, baseName(path));
    void language?.load().then((support) => {
      if (view.current !== merge) return;
      for (const each of [merge.a, merge.b])
        each.dispatch({ effects: StateEffect.appendConfig.of(support) });
    });
    return () => {
      scrolled.current = merge.dom.scrollTop;
      view.current = null;
      merge.destroy();
    };
  }, [view, path, before, after, nameBefore, nameAfter]);

  return (
    <>
      <div className="git-diff-names" aria-hidden>
        <span>{nameBefore}</span>
        <span>{nameAfter}</span>
      </div>
      <div ref={host} className="git-diff-sides" />
    </>
  );
}
