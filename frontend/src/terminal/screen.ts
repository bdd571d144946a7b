import { FitAddon } from "@xterm/addon-fit";
import { onThemeChange } from "../design/theme";
import { Store } from "../workbench/store";
import { type Link, TerminalConnection, type TerminalServices } from "./connection";
import { accelerate, createXterm, loadFont, xtermTheme } from "./xterm";

const HIDE_CURSOR = "\x1b[?25l";

interface ScreenState {
  link: Link;
  /** Whether it has been drawn, and so can take the keyboard. */
  opened: boolean;
}

/** One terminal's screen. It lives on, connected, while another tab is shown in its place. */
export class TerminalScreen extends Store<ScreenState> {
  readonly id: string;
  /** A shell has a number, and a service has its name. */
  readonly label: number | string;
  readonly #services: TerminalServices;
  readonly #element = document.createElement("div");
  readonly #xterm = createXterm((link) => this.#services.followLink(link));
  readonly #fit = new FitAddon();
  readonly #resizes = new ResizeObserver(() => void this.#layOut());
  readonly #stopTheming = onThemeChange(() => {
    this.#xterm.options.theme = xtermTheme();
  });
  #connection: TerminalConnection | null = null;

  constructor(services: TerminalServices, id: string, label: number | string) {
    super({ link: { status: "connecting" }, opened: false });
    this.id = id;
    this.label = label;
    this.#services = services;
    this.#element.className = "terminal-screen";
    this.#xterm.loadAddon(this.#fit);
    this.#resizes.observe(this.#element);
  }

  get name(): string {
    return this.service ?? `Terminal ${this.label}`;
  }

  get service(): string | null {
    return typeof this.label === "string" ? this.label : null;
  }

  /** Shows the screen in `parent`. The returned function takes it out again. */
  mount(parent: HTMLElement): () => void {
    parent.append(this.#element);
    return () => this.#element.remove();
  }

  focus(): void {
    this.#xterm.focus();
  }

  dispose(): void {
    this.#resizes.disconnect();
    this.#stopTheming();
    this.#connection?.close();
    this.#element.remove();
    this.#xterm.dispose();
  }

  async #layOut(): Promise<void> {
    if (!this.state.opened) await loadFont();
    // A hidden or collapsed panel must not squeeze the program that runs in it.
    if (this.#element.clientHeight === 0) return;
    if (this.state.opened) this.#fit.fit();
    else this.#open();
  }

  /** Connects only once the size is known, so that history is drawn at the right width. */
  #open(): void {
    this.#xterm.open(this.#element);
    this.#fit.fit();
    this.#connection = new TerminalConnection(this.#services, this.id, this.#xterm, (link) => {
      if (link.status === "exited") this.#xterm.write(HIDE_CURSOR);
      this.update({ link });
    });
    this.update({ opened: true });
    void accelerate(this.#xterm).then(() => this.#layOut());
  }
}
