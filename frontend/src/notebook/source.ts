import { type ChangeSet, Text } from "@codemirror/state";
import { hasCode } from "../api/client";
import { LOST } from "./link";
import { distance, mergeChanges } from "./merge";

/** Text that the sandbox may not have, with what is needed to merge it in later. */
export interface Unsent {
  text: string;
  base: string;
  /** Later texts, oldest first, that it may or may not have: the link broke before that was known. */
  doubtful: string[];
}

/** A cell's text, kept in step with the sandbox's copy while both change. */
export class Source {
  text: string;
  /** The last text that both sides had. */
  #base: string;
  #doubtful: string[] = [];
  /** The last text known to be in the file. */
  #stored: string;
  #sending = false;
  /** What came while an edit was in flight. Only the reply tells whether it includes that edit. */
  #heldBack: string | undefined;
  readonly #onMerge: (changes: ChangeSet) => void;

  constructor(text: string, stored: string, onMerge: (changes: ChangeSet) => void) {
    this.#stored = stored;
    this.text = this.#base = text;
    this.#onMerge = onMerge;
  }

  get base(): string {
    return this.#base;
  }

  get dirty(): boolean {
    return this.text !== this.#base || this.#sending || this.#doubtful.length > 0;
  }

  get unsent(): Unsent {
    return { text: this.text, base: this.#base, doubtful: this.#doubtful };
  }

  /** Takes in the sandbox's text, and keeps what was typed here. */
  receive(theirs: string): void {
    if (this.#sending) {
      this.#heldBack = theirs;
      return;
    }
    const changes = mergeChanges(ancestorOf(theirs, this.unsent), this.text, theirs);
    this.#base = theirs;
    this.#doubtful = [];
    this.#apply(changes);
  }

  noteStored(): void {
    this.#stored = this.#base;
  }

  /** For a link that broke with the file behind. If the sandbox stopped, it is back at the file. */
  doubt(): void {
    if (this.#stored === this.#base) return;
    this.#doubtful = [this.#base, ...this.#doubtful];
    this.#base = this.#stored;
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
      this.#doubtful = [sent];
      try {
        await edit(this.#base, sent);
        this.#base = sent;
        this.#doubtful = [];
        return;
      } catch (error) {
        if (!hasCode(error, LOST)) this.#doubtful = [];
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

/** Merging from the wrong side of a doubtful edit would type it twice, or take it back. */
function ancestorOf(theirs: string, { base, doubtful }: Unsent): string {
  const isCloser = (one: string, other: string) => distance(one, theirs) < distance(other, theirs);
  return doubtful.reduce((closest, text) => (isCloser(text, closest) ? text : closest), base);
}
