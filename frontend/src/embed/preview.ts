import { PERMITTED } from "../preview/address";
import { button, focusToolbar } from "./page";

/** A page has usually drawn itself, and focused what it wants to, this long after it has loaded. */
const SETTLE_MS = 1500;

/**
 * A page from the fork. No attribute keeps it from calling `focus()`, which would take the host
 * page's keyboard and scroll it. So it loads only while the reader is in the embed, and sees it.
 */
export class PreviewFrame {
  readonly #parent: HTMLElement;
  readonly #address: string;
  readonly #closing = new AbortController();
  readonly #sight = new IntersectionObserver((entries) => {
    this.#isInSight = entries.at(-1)?.isIntersecting ?? false;
    if (this.#isDue) this.load();
  });
  #isInSight = false;
  #isDue = true;

  constructor(parent: HTMLElement, address: string) {
    this.#parent = parent;
    this.#address = address;
    this.#sight.observe(parent);
  }

  load(): void {
    this.#isDue = !this.#isInSight;
    if (this.#isInSight && document.hasFocus()) {
      this.#show();
      return;
    }
    const show = () => {
      focusToolbar();
      this.#show();
    };
    this.#parent.replaceChildren(button("Show the preview", show));
  }

  close(): void {
    this.#sight.disconnect();
    this.#closing.abort();
  }

  #show(): void {
    this.#isDue = false;
    // A new element, because a new address would add a step to the host page's history.
    const frame = document.createElement("iframe");
    Object.assign(frame, { title: "Preview", src: this.#address });
    frame.setAttribute("sandbox", PERMITTED);
    this.#parent.replaceChildren(frame);
    this.#guardTyping(frame);
  }

  /** A save reloads the page while the reader types, so the keyboard is given back to them. */
  #guardTyping(frame: HTMLIFrameElement): void {
    const writing = document.activeElement?.closest<HTMLElement>(".cm-content, .xterm textarea");
    if (!writing) return;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, this.#closing.signal]);
    const giveBack = () => {
      if (document.activeElement === frame) writing.focus({ preventScroll: true });
    };
    addEventListener("blur", () => setTimeout(giveBack), { signal });
    frame.onpointerover = () => over.abort();
    frame.onload = () => setTimeout(() => over.abort(), SETTLE_MS);
  }
}
