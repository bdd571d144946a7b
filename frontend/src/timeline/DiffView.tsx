import { Check, FileQuestionMark, Folder, Undo2 } from "lucide-react";
import { useMemo } from "react";
import { formatBytes } from "../dashboard/size";
import { useBusy } from "../dashboard/useBusy";
import { openFile } from "../editor/actions";
import { displayPath } from "../files/paths";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { useArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { bringBack } from "./actions";
import { type FileDiff, readDiff } from "./api";
import { DiffLines } from "./DiffLines";
import { mention } from "./labels";
import type { DiffTarget } from "./timeline";
import { Unavailable } from "./Unavailable";
import { parseUnified } from "./unified";
import { useComparison } from "./useComparison";
import "./diff.css";

const WITHOUT_LINES: Record<FileDiff["kind"], string> = {
  text: "No lines differ",
  binary: "This file is not text",
  too_large: "This file is too large to compare by line",
  other: "This is not a regular file",
};
const TYPES = { file: "a file", directory: "a folder", symlink: "a link", other: "a special file" };

/** One file, from a checkpoint's version to the present one. */
export default function DiffView({ checkpoint, path }: DiffTarget) {
  const model = useModel();
  const [busy, whileBusy] = useBusy();
  const { data, error } = useComparison(async function* () {
    yield await readDiff(checkpoint, path);
  });
  useArea("editor");
  const { change, before, after } = data ?? {};
  const canBringBack = change && (before?.type === "file" || before?.type === "symlink");

  return (
    <div className="panel-body" role="tabpanel" aria-label={`Changes to ${displayPath(path)}`}>
      <header className="diff-header">
        <p className="truncate" title={path}>
          <strong>{displayPath(path)}</strong>{" "}
          <span className="muted">
            {data && `${change ?? "unchanged"} since ${mention(checkpoint)}`}
          </span>
        </p>
        {after?.type === "file" && (
          <Button small onClick={() => openFile(model, path)}>
            Open
          </Button>
        )}
        {canBringBack && (
          <Button
            small
            variant="primary"
            icon={Undo2}
            busy={busy}
            onClick={() => whileBusy(bringBack(model, checkpoint, path, Boolean(after)))}
          >
            Bring back this file
          </Button>
        )}
      </header>
      {data ? <Difference diff={data} /> : <Unavailable error={error} />}
    </div>
  );
}

function Difference({ diff }: { diff: FileDiff }) {
  const lines = useMemo(() => parseUnified(diff.diff ?? ""), [diff]);
  const facts = otherChanges(diff).join(" ");
  if (!diff.change) return <EmptyState icon={Check} title="It is the same as in the checkpoint" />;
  if ((diff.after ?? diff.before)?.type === "directory") {
    return (
      <EmptyState icon={Folder} title="This is a folder">
        {facts || "What changed inside it is listed file by file."}
      </EmptyState>
    );
  }
  if (lines.length === 0) {
    return (
      <EmptyState icon={FileQuestionMark} title={WITHOUT_LINES[diff.kind]}>
        {facts}
      </EmptyState>
    );
  }
  return (
    <>
      {facts && <p className="diff-facts">{facts}</p>}
      <DiffLines lines={lines} />
    </>
  );
}

/** What the lines do not show. */
function otherChanges({ kind, before, after }: FileDiff): string[] {
  const hasSize = kind === "binary" || kind === "too_large";
  if (!before || !after) {
    const size = formatBytes((before ?? after)?.size ?? 0);
    return hasSize ? [after ? `It is ${size}.` : `It was ${size}.`] : [];
  }
  const properties: Record<string, (version: NonNullable<FileDiff["before"]>) => string> = {
    type: ({ type }) => TYPES[type],
    size: ({ size }) => (hasSize ? formatBytes(size) : ""),
    mode: ({ mode }) => mode.toString(8).padStart(4, "0"),
    owner: ({ uid, gid }) => `${uid}:${gid}`,
  };
  return Object.entries(properties)
    .filter(([, show]) => show(before) !== show(after))
    .map(([name, show]) => `Its ${name} went from ${show(before)} to ${show(after)}.`);
}
