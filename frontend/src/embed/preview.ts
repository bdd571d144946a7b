import { PERMITTED } from "../preview/address";

const SETTLE_MS = 500;

/**
 * A page from the fork. It could call `focus()`, which would take the keyboard from the editor or
 * the host page, so its frame is inert until the reader comes to it.
 */
export class PreviewFrame {
  readonly #door = document.createElement("div");
  readonly #address: string;
  readonly #sight = new IntersectionObserver((entries) => {
    this.#isInSight = entries.at(-1)?.isIntersecting ?? false;
    if (this.#isDue) this.load();
  });
  #frame: HTMLIFrameElement | null = null;
  #isInSight = false;
  #isDue = true;

  constructor(parent: HTMLElement, address: string) {
    this.#address = address;
    const door = this.#door;
    Object.assign(door, { className: "door", tabIndex: 0, role: "group", ariaLabel: "Preview" });
    door.onpointermove = door.onpointerdown = door.onfocus = () => this.#admit(true);
    door.onpointerleave = ({ pointerType }) => {
      if (pointerType === "mouse" && !door.contains(document.activeElement)) this.#admit(false);
    };
    parent.replaceChildren(door);
    this.#sight.observe(door);
  }

  /** Only while it is in sight, because a page that scrolls itself into view scrolls the host too. */
  load(): void {
    this.#isDue = !this.#isInSight;
    if (this.#isDue) return;
    // A new element, because a new address would add a step to the host page's history.
    const frame = document.createElement("iframe");
    Object.assign(frame, { title: "Preview", inert: true, src: this.#address });
    frame.setAttribute("sandbox", PERMITTED);
    frame.onload = () => {
      // A finger gives no warning, and its first touch would be lost.
      if (matchMedia("(hover: none)").matches)
        setTimeout(() => document.hasFocus() && this.#admit(true), SETTLE_MS);
    };
    this.#frame = frame;
    this.#door.replaceChildren(frame);
  }

  close(): void {
    this.#sight.disconnect();
  }

  #admit(isOpen: boolean): void {
    if (this.#frame) this.#frame.inert = !isOpen;
  }
}
