import { type ChangeSet, Text } from "@codemirror/state";
import { hasCode } from "../api/client";
import { LOST } from "./link";
import { distance, mergeChanges } from "./merge";

/** Text that the sandbox may not have, with what is needed to merge it in later. */
export interface Unsent {
  text: string;
  base: string;
  /** An edit that got no reply, and so may or may not have been made. */
  unanswered?: string;
}

/** A cell's text, kept in step with the sandbox's copy while both change. */
export class Source {
  text: string;
  /** The last text that both sides had. */
  #base: string;
  #unanswered: string | undefined;
  #sending = false;
  /** What came while an edit was in flight. Only the reply tells whether it includes that edit. */
  #heldBack: string | undefined;
  readonly #onMerge: (changes: ChangeSet) => void;

  constructor(text: string, onMerge: (changes: ChangeSet) => void) {
    this.text = this.#base = text;
    this.#onMerge = onMerge;
  }

  get base(): string {
    return this.#base;
  }

  get dirty(): boolean {
    return this.text !== this.#base || this.#sending || this.#unanswered !== undefined;
  }

  get unsent(): Unsent {
    return { text: this.text, base: this.#base, unanswered: this.#unanswered };
  }

  /** Takes in the sandbox's text, and keeps what was typed here. */
  receive(theirs: string): void {
    if (this.#sending) {
      this.#heldBack = theirs;
      return;
    }
    const changes = mergeChanges(ancestorOf(theirs, this.unsent), this.text, theirs);
    this.#base = theirs;
    this.#unanswered = undefined;
    this.#apply(changes);
  }

  /** Takes in what was typed in an earlier life of this cell. */
  recover(unsent: Unsent): void {
    this.#apply(mergeChanges(ancestorOf(this.text, unsent), this.text, unsent.text));
  }

  /** Gets the present text into the sandbox, merging as often as somebody else is quicker. */
  async push(edit: (base: string, source: string) => Promise<unknown>): Promise<void> {
    while (this.text !== this.#base) {
      const sent = this.text;
      this.#sending = true;
      this.#unanswered = sent;
      try {
        await edit(this.#base, sent);
        this.#base = sent;
        this.#unanswered = undefined;
        return;
      } catch (error) {
        if (!hasCode(error, LOST)) this.#unanswered = undefined;
        if (!hasCode(error, "stale_cell") || this.#heldBack === undefined) throw error;
      } finally {
        const theirs = this.#heldBack;
        this.#sending = false;
        this.#heldBack = undefined;
        if (theirs !== undefined) this.receive(theirs);
      }
    }
  }

  #apply(changes: ChangeSet): void {
    if (changes.empty) return;
    this.text = changes.apply(Text.of(this.text.split("\n"))).toString();
    this.#onMerge(changes);
  }
}

/** Merging from the wrong side of an unanswered edit would type it twice, or take it back. */
function ancestorOf(theirs: string, { base, unanswered }: Unsent): string {
  const landed = unanswered !== undefined && distance(unanswered, theirs) < distance(base, theirs);
  return landed ? unanswered : base;
}
