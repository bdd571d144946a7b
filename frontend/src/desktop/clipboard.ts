import type RFB from "@novnc/novnc";
import { toast } from "../ui/toasts";
import { hasModifier, IS_MAC } from "../workbench/keys";
import { Store } from "../workbench/store";

const CONTROL = 0xffe3;
/** What noVNC sends for the left and the right Command key. */
const COMMAND = [0xffe9, 0xffeb];
/** The X server ignores more. */
const MOST_BYTES = 1_000_000;

/** On a layout with no Latin letters, shortcuts go by the key's place. */
function letterOf({ key, code }: KeyboardEvent): string {
  return (/^[ -~]+$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
}

/** Joins the desktop's clipboard to the browser's, with no permission prompt. */
export class Clipboard extends Store<{ text: string }> {
  readonly #element: HTMLElement;
  readonly #driven: () => RFB | null;
  readonly #lifetime = new AbortController();
  /** What the browser's clipboard was last known to hold. */
  #local: string | null = null;
  /** Whether the desktop has newer text, which did not reach the browser's clipboard. */
  #isAhead = false;
  /** The paste key that waits for the browser's text. */
  #waiting: KeyboardEvent | null = null;

  /** `driven` gives the connection while the user may use it. */
  constructor(element: HTMLElement, driven: () => RFB | null) {
    super({ text: "" });
    this.#element = element;
    this.#driven = driven;
    const options = { capture: true, signal: this.#lifetime.signal };
    element.addEventListener("keydown", (event) => this.#onKey(event), options);
    document.addEventListener("paste", (event) => this.#onPaste(event), options);
    // The user may copy something while away, or on this page, and that is then the newest.
    const forget = () => this.forget();
    window.addEventListener("blur", forget, { signal: options.signal });
    for (const type of ["copy", "cut"]) document.addEventListener(type, forget, options);
  }

  /** Puts text on the desktop's clipboard, and says whether it could. */
  send(text: string): boolean {
    if (new Blob([text]).size > MOST_BYTES) {
      toast("That is too much to paste", { detail: "The desktop takes up to 1 MB.", error: true });
      return false;
    }
    this.#driven()?.clipboardPasteFrom(text);
    this.#local = null;
    this.#isAhead = true;
    this.update({ text });
    return true;
  }

  /** Call when either clipboard may have changed unheard. */
  forget(): void {
    this.#local = null;
    this.#isAhead = false;
  }

  received(text: string): void {
    this.update({ text });
    // A program in the sandbox must not replace what the user copies elsewhere.
    if (!this.#element.contains(document.activeElement)) {
      this.forget();
      return;
    }
    this.#isAhead = true;
    navigator.clipboard?.writeText(text).then(
      () => {
        this.#local = text;
        this.#isAhead = false;
      },
      () => {}, // The Clipboard dialog has it.
    );
  }

  close(): void {
    this.#lifetime.abort();
  }

  #onKey(event: KeyboardEvent): void {
    const isChord = hasModifier(event) && !event.altKey;
    if (isChord && letterOf(event) === "v") {
      // noVNC would cancel the key, and with it the paste event that holds the text.
      event.stopPropagation();
      this.#waiting = event;
      setTimeout(() => this.#pressWaiting());
    } else if (isChord && IS_MAC && /^[acxz]$/.test(letterOf(event))) {
      event.stopPropagation();
      event.preventDefault();
      this.#press(event);
    }
  }

  #onPaste(event: ClipboardEvent): void {
    if (!this.#waiting) return;
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData("text/plain");
    // If it has not changed, whatever was copied on the desktop since is newer.
    const isNewer = text !== this.#local && !(this.#isAhead && this.#local === null);
    if (text && isNewer && !this.send(text)) this.#waiting = null;
    else this.#local = text ?? null;
    this.#pressWaiting();
  }

  #pressWaiting(): void {
    if (this.#waiting) this.#press(this.#waiting);
    this.#waiting = null;
  }

  /** noVNC has already sent the modifiers. On a Mac, Command stands for Control. */
  #press(event: KeyboardEvent): void {
    const rfb = this.#driven();
    const letter = event.shiftKey ? letterOf(event).toUpperCase() : letterOf(event);
    if (IS_MAC) {
      for (const keysym of COMMAND) rfb?.sendKey(keysym, null, false);
      rfb?.sendKey(CONTROL, null, true);
    }
    rfb?.sendKey(letter.charCodeAt(0), event.code);
    if (IS_MAC) rfb?.sendKey(CONTROL, null, false);
  }
}
