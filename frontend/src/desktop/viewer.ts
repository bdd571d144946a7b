import RFB, { type Channel } from "@novnc/novnc";
import { SandboxSocket } from "../workbench/sandboxSocket";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";
import { Clipboard } from "./clipboard";

export interface Control {
  type: "control";
  agent: "none" | "idle" | "working";
  holder: "you" | "other" | null;
  may_drive: boolean;
  view_only: boolean;
}

interface Failure {
  type: "error";
  code: string;
  detail: string;
}

interface ViewerState {
  /** Whether the picture is live. */
  shown: boolean;
  control: Control | null;
  /** Why the desktop cannot be shown. Trying again is up to the user. */
  failure: Failure | null;
  /** Whether the screen takes the panel's size, if the user has said. */
  fitChoice: boolean | null;
  size: { width: number; height: number } | null;
  /** Whether the user has tried to use a screen that they may only watch. */
  rebuffed: boolean;
}

/** Programs do not fit on less, so a smaller panel shows this much, scaled down. */
const LEAST = { width: 800, height: 500 };
const MOST_SIDE = 4096;
const RESIZE_MS = 200;

/** One connection to the desktop, and the element that noVNC draws in. */
export class Viewer extends Store<ViewerState> {
  readonly clipboard: Clipboard;
  readonly #session: Session;
  readonly #element = document.createElement("div");
  readonly #observer = new ResizeObserver(() => this.#fitSoon());
  #socket: SandboxSocket<Control | Failure> | null = null;
  #link: { rfb: RFB; channel: Channel } | null = null;
  #wantsControl = false;
  #timer: number | undefined;

  constructor(session: Session) {
    super({
      shown: false,
      control: null,
      failure: null,
      fitChoice: null,
      size: null,
      rebuffed: false,
    });
    this.#session = session;
    this.#element.className = "desktop-screen";
    this.#element.addEventListener("pointerdown", () => this.#onUse(), { capture: true });
    this.#element.addEventListener("keydown", () => this.#onUse(), { capture: true });
    this.#observer.observe(this.#element);
    this.clipboard = new Clipboard(this.#element, () => (this.mayDrive && this.#link?.rfb) || null);
    this.retry();
  }

  get mayDrive(): boolean {
    return this.state.shown && !!this.state.control?.may_drive;
  }

  /** An agent relies on the size that it has seen, so then the screen is only scaled. */
  get fits(): boolean {
    return this.mayDrive && (this.state.fitChoice ?? this.state.control?.agent === "none");
  }

  mount(parent: HTMLElement): () => void {
    parent.append(this.#element);
    return () => this.#element.remove();
  }

  focus(): void {
    this.#link?.rfb.focus({ preventScroll: true });
  }

  retry(): void {
    this.#socket?.close();
    this.#drop();
    this.update({ failure: null });
    this.#socket = new SandboxSocket(this.#session, {
      path: () => "desktop",
      onMessage: (message) => this.#receive(message),
      onBinary: ({ buffer }) => this.#link?.channel.onmessage?.({ data: buffer }),
      onStatus: (status) => status !== "open" && this.#drop(),
    });
  }

  takeOver(): void {
    this.#wantsControl = true;
    void this.#session.use();
    this.#socket?.send({ type: "take_over" });
    this.focus();
  }

  handBack(): void {
    this.#wantsControl = false;
    this.#socket?.send({ type: "hand_back" });
  }

  setFit(fitChoice: boolean): void {
    this.update({ fitChoice });
    // An agent that only looks would otherwise keep the size from changing.
    if (fitChoice && this.state.control?.agent !== "none") this.takeOver();
    this.#fitSoon();
  }

  close(): void {
    this.#socket?.close();
    this.#drop();
    this.#observer.disconnect();
    this.clipboard.close();
    clearTimeout(this.#timer);
  }

  #receive(message: Control | Failure): void {
    if (message.type === "control") {
      this.#obey(message);
    } else if (["no_desktop", "desktop_failed", "bad_message"].includes(message.code)) {
      // After a log-out the next connection starts the desktop again.
      if (this.state.shown && message.code === "desktop_failed") return;
      this.#socket?.close();
      this.#drop();
      this.update({ failure: message });
    }
  }

  #obey(control: Control): void {
    const before = this.state.control;
    if (!this.#link) {
      this.#attach();
      // A hold ends with its connection, and the user has not handed back.
      if (this.#wantsControl && !control.holder) this.#socket?.send({ type: "take_over" });
    }
    if (control.holder === "other") this.#wantsControl = false;
    const agentCame = control.agent === "working" && before?.agent !== "working";
    const handedBack = before?.holder === "you" && control.holder !== "you";
    if (agentCame || handedBack) this.update({ fitChoice: null });
    if (!before?.may_drive) this.clipboard.forget();
    if (this.#link) this.#link.rfb.viewOnly = !control.may_drive;
    this.update({ control, rebuffed: this.state.rebuffed && !control.may_drive });
    this.#fitSoon();
  }

  #attach(): void {
    const channel: Channel = {
      binaryType: "arraybuffer",
      protocol: "",
      readyState: "open",
      send: (bytes) => void this.#socket?.send(bytes),
      close: () => {
        channel.readyState = "closed";
        // Not at once: noVNC starts its wait for this only after the call.
        queueMicrotask(() => channel.onclose?.({ code: 1000 }));
      },
      onopen: null,
      onmessage: null,
      onerror: null,
    };
    const rfb = new RFB(this.#element, channel);
    this.#link = { rfb, channel };
    rfb.background = "transparent";
    rfb.scaleViewport = true;
    rfb.qualityLevel = 8;
    rfb.addEventListener("connect", () => this.#onConnect());
    rfb.addEventListener("clipboard", (event) => {
      this.clipboard.received((event as CustomEvent<{ text: string }>).detail.text);
    });
    rfb.addEventListener("disconnect", () => {
      if (this.#link?.rfb !== rfb) return;
      this.#link = null;
      const detail = "Its VNC server sent something that could not be read.";
      this.#receive({ type: "error", code: "bad_message", detail });
    });
  }

  #onConnect(): void {
    const canvas = this.#element.querySelector("canvas");
    if (!canvas) return;
    canvas.tabIndex = 0;
    canvas.role = "application";
    canvas.ariaLabel = "The desktop's screen. Press F6 to leave it.";
    const measure = () => this.update({ size: { width: canvas.width, height: canvas.height } });
    new MutationObserver(measure).observe(canvas, { attributeFilter: ["width", "height"] });
    measure();
    this.update({ shown: true });
    this.#fitSoon();
  }

  #onUse(): void {
    void this.#session.use();
    if (this.state.shown && !this.mayDrive) this.update({ rebuffed: true });
  }

  #fitSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#fit(), RESIZE_MS);
  }

  #fit(): void {
    const { clientWidth: width, clientHeight: height } = this.#element;
    if (!this.fits || !width || !height || document.hidden) return;
    const zoom = Math.max(1, LEAST.width / width, LEAST.height / height);
    const side = (length: number) => Math.min(MOST_SIDE, Math.round(length * zoom));
    this.#socket?.send({ type: "resize", width: side(width), height: side(height) });
  }

  #drop(): void {
    const link = this.#link;
    this.#link = null;
    link?.rfb.disconnect();
    this.update({ shown: false, control: null, rebuffed: false });
  }
}
