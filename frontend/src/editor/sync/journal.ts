import { ChangeSet, type Text } from "@codemirror/state";
import type { History } from "../drafts";
import { changesBetween, fingerprint } from "./changes";
import { merge } from "./merge";

interface Step {
  /** Somebody else's change, or what takes one of mine back. */
  changes: ChangeSet;
  own: boolean;
  /** Which of the connection's updates carried it, if one did. */
  sentAs: number | null;
}

/**
 * Every change since my first edit that is not known to be saved. With it, my edits can be carried
 * over to a document with another history. Only mine are, so nobody's arrive twice.
 */
export class Journal {
  #steps: Step[];
  /** In place of steps: fingerprints of the only versions that my text may replace. */
  #ancestors: string[] | null;

  constructor({ steps = [], ancestors }: History = {}) {
    this.#steps = steps.map((step) => ({ ...step, changes: ChangeSet.fromJSON(step.changes) }));
    this.#ancestors = ancestors ?? null;
  }

  get hasEdits(): boolean {
    return this.#ancestors !== null || this.#steps.length > 0;
  }

  get history(): History {
    if (this.#ancestors) return { ancestors: this.#ancestors };
    return { steps: this.#steps.map((step) => ({ ...step, changes: step.changes.toJSON() })) };
  }

  addOwn(changes: ChangeSet, before: Text, sentAs: number | null): void {
    const undo = changes.invert(before);
    const last = this.#steps.at(-1);
    if (last?.own && last.sentAs === sentAs) last.changes = undo.compose(last.changes);
    else this.#steps.push({ changes: undo, own: true, sentAs });
  }

  addOthers(changes: ChangeSet): void {
    const last = this.#steps.at(-1);
    if (last?.own) this.#steps.push({ changes, own: false, sentAs: null });
    else if (last) last.changes = last.changes.compose(changes);
  }

  noteAllSent(sentAs: number): void {
    for (const step of this.#steps) if (step.own) step.sentAs = sentAs;
  }

  noteSaved(received: number): void {
    const first = this.#steps.findIndex(
      ({ own, sentAs }) => own && (sentAs ?? Infinity) > received,
    );
    this.#steps = first < 0 ? [] : this.#steps.slice(first);
  }

  /** The changes that bring my edits into `theirs`, or null if a person has to choose. */
  carryOver(mine: Text, theirs: Text): ChangeSet | null {
    if (!this.hasEdits) return ChangeSet.empty(theirs.length);
    if (!this.#ancestors) return merge(this.#possibleBases(mine), mine, theirs);
    const supersedes = mine.eq(theirs) || this.#ancestors.includes(fingerprint(theirs));
    return supersedes ? changesBetween(theirs, mine) : null;
  }

  /** The server takes updates in order, so it saved some first part of what I sent. */
  #possibleBases(mine: Text): Text[] {
    const bases: Text[] = [];
    let text = mine;
    let others = ChangeSet.empty(mine.length);
    for (const { changes, own, sentAs } of [...this.#steps].reverse()) {
      if (!own) {
        others = changes.compose(others);
        continue;
      }
      if (sentAs !== null) bases.push(text);
      text = changes.map(others).apply(text);
      others = others.map(changes, true);
    }
    return [text, ...bases.reverse()];
  }
}
