import { ChangeSet, type EditorSelection, type Text } from "@codemirror/state";
import * as Y from "yjs";
import { type Edit, textOf } from "./changes";

/** As many as fit in a `cursor` message. */
const MAX_RANGES = 8;
/** The server bounds the items in an update. */
const MAX_EDITS = 10_000;

export interface Range {
  anchor: number;
  head: number;
}

/** This page's copy of a Yjs document, in CodeMirror's terms. */
export class Replica {
  readonly epoch: string;
  readonly #doc = new Y.Doc();
  readonly #text = this.#doc.getText("text");

  constructor(epoch: string) {
    this.epoch = epoch;
  }

  get text(): Text {
    return textOf(this.#text.toString());
  }

  /** Calls `listener` with what each update that is taken from now on does to the text. */
  follow(listener: (changes: ChangeSet) => void): void {
    this.#text.observe(({ delta, transaction }) => {
      if (transaction.local) return;
      const edits: Edit[] = [];
      let from = 0;
      let growth = 0;
      for (const { retain = 0, delete: removed = 0, insert } of delta) {
        const added = textOf(typeof insert === "string" ? insert : "");
        if (!retain) edits.push({ from, to: from + removed, insert: added });
        from += retain + removed;
        growth += added.length - removed;
      }
      listener(ChangeSet.of(edits, this.#text.length - growth));
    });
  }

  take(update: Uint8Array): void {
    Y.applyUpdate(this.#doc, update);
  }

  /** Returns the update for the others, if anything changed. */
  edit(changes: ChangeSet): Uint8Array | null {
    let made: Uint8Array | null = null;
    const keep = (update: Uint8Array) => {
      made = update;
    };
    this.#doc.on("update", keep);
    this.#doc.transact(() => {
      this.#bounded(changes).iterChanges((from, to, at, _end, insert) => {
        this.#text.delete(at, to - from);
        this.#text.insert(at, insert.toString());
      });
    });
    this.#doc.off("update", keep);
    return made;
  }

  /** Too many edits, as from replacing every space, become one that spans them all. */
  #bounded(changes: ChangeSet): ChangeSet {
    let count = 0;
    changes.iterChangedRanges(() => count++);
    if (count <= MAX_EDITS) return changes;
    const whole = { from: 0, to: changes.length, insert: changes.apply(this.text) };
    return ChangeSet.of(whole, changes.length);
  }

  /** The update that gives `other`, of the same epoch, all that this one has. */
  lackedBy(other: Replica): Uint8Array {
    return Y.encodeStateAsUpdate(this.#doc, Y.encodeStateVector(other.#doc));
  }

  /** In a form that stays with its text, whatever the reader has typed meanwhile. */
  describe({ main, ranges }: EditorSelection): string {
    const first = [main, ...ranges.filter((range) => range !== main)].slice(0, MAX_RANGES);
    const place = (index: number) => {
      const position = Y.createRelativePositionFromTypeIndex(this.#text, index);
      return [...Y.encodeRelativePosition(position)];
    };
    return JSON.stringify(first.map(({ anchor, head }) => [place(anchor), place(head)]));
  }

  /** Reads what `describe` wrote. The server passes on anything, so nonsense gives no ranges. */
  locate(cursor: string | null): Range[] {
    const index = (bytes: number[]) => {
      const position = Y.decodeRelativePosition(Uint8Array.from(bytes));
      const found = Y.createAbsolutePositionFromRelativePosition(position, this.#doc);
      return found?.type === this.#text ? found.index : -1;
    };
    try {
      return (JSON.parse(cursor ?? "[]") as [number[], number[]][])
        .map(([anchor, head]) => ({ anchor: index(anchor), head: index(head) }))
        .filter(({ anchor, head }) => anchor >= 0 && head >= 0);
    } catch {
      return [];
    }
  }
}
