import { Chunk } from "@codemirror/merge";
import { type Extension, Prec, RangeSet, StateEffect, StateField, Text } from "@codemirror/state";
import { type EditorView, GutterMarker, gutter, ViewPlugin } from "@codemirror/view";
import type { Model } from "../workbench/model";
import { readVersion, textOf } from "./api";
import { conflictMarkers } from "./conflicts";
import "./gutter.css";

const PAUSE_MS = 200;
const DIFF = { scanLimit: 2000, timeout: 50 };

class Marker extends GutterMarker {
  override readonly elementClass: string;

  constructor(kind: string) {
    super();
    this.elementClass = `git-line-${kind}`;
  }
}

const MARKERS = {
  added: new Marker("added"),
  modified: new Marker("modified"),
  deleted: new Marker("deleted"),
};

const setMarkers = StateEffect.define<RangeSet<GutterMarker>>();
const markers = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(setMarkers))?.value ?? old.map(changes),
});

function compare(base: Text, doc: Text): RangeSet<GutterMarker> {
  const ranges = Chunk.build(base, doc, DIFF).flatMap(({ fromA, toA, fromB, toB, endB }) => {
    const first = doc.lineAt(Math.min(fromB, doc.length));
    if (fromB === toB) return [MARKERS.deleted.range(first.from)];
    // Both sides of a change at the very end hold the empty line after the last line end.
    const isAtEnd = toB > doc.length && doc.line(doc.lines).length === 0;
    const last = doc.lineAt(Math.min(endB, doc.length)).number - Number(isAtEnd);
    if (last < first.number) return [MARKERS.deleted.range(first.from)];
    const marker = fromA === toA || fromA >= base.length ? MARKERS.added : MARKERS.modified;
    return Array.from({ length: last - first.number + 1 }, (_, offset) =>
      marker.range(doc.line(first.number + offset).from),
    );
  });
  return RangeSet.of(ranges, true);
}

/** Marks the lines that differ from the staged version, and offers choices on merge conflicts. */
export function gitGutter({ git, session }: Model, path: string): Extension {
  function follow(view: EditorView) {
    let base: Text | null = null;
    let wanted = "";
    let timer: number | undefined;

    function drawSoon(delay: number) {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        const found = base ? compare(base, view.state.doc) : RangeSet.empty;
        view.dispatch({ effects: setMarkers.of(found) });
      }, delay);
    }

    async function readBase() {
      const repo = git.repositoryOf(path);
      const key = repo ? `${git.state.version} ${repo}` : "none";
      if (key === wanted || !session.live) return;
      wanted = key;
      const query = repo && { repo, path: path.slice(repo.length + 1) };
      const bytes = query && (await readVersion(session.id, query).catch(() => null));
      const text = bytes ? textOf(bytes) : null;
      if (key !== wanted || (text === null && !base)) return;
      base = text === null ? null : Text.of(text.split(/\r\n?|\n/));
      drawSoon(0);
    }

    const stop = git.subscribe(readBase);
    void readBase();
    return {
      update: ({ docChanged }: { docChanged: boolean }) => docChanged && base && drawSoon(PAUSE_MS),
      destroy() {
        wanted = "";
        stop();
        clearTimeout(timer);
      },
    };
  }

  return [
    markers,
    ViewPlugin.define(follow),
    Prec.lowest(gutter({ class: "git-gutter", markers: (view) => view.state.field(markers) })),
    conflictMarkers,
  ];
}
