import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import type { Schemas } from "../api/client";
import { onThemeChange } from "../design/theme";
import { focusArea } from "../workbench/focus";
import { Store } from "../workbench/store";
import { type Link, TerminalConnection, type TerminalServices } from "./connection";
import { type PathOpener, pathLinks } from "./paths";
import { accelerate, createXterm, loadFont, xtermTheme } from "./xterm";

const HIDE_CURSOR = "\x1b[?25l";
/** For this long after a resize here, news of the size may be that of an earlier one. */
const ECHO_MS = 1000;

export type TerminalFacts = Partial<Pick<Schemas["Terminal"], "service" | "run" | "name" | "cwd">>;

interface ScreenState {
  link: Link;
  /** Whether it has been drawn, and so can take the keyboard. */
  opened: boolean;
  /** What somebody renamed it to. */
  name: string | null;
  /** Goes up whenever the search bar is asked for. Zero while it is closed. */
  finding: number;
}

/** One terminal's screen. It lives on, connected, while another tab is shown in its place. */
export class TerminalScreen extends Store<ScreenState> {
  readonly id: string;
  /** Zero unless it is a shell. */
  readonly number: number;
  readonly service: string | null;
  /** The name of what Run started in it. */
  readonly run: string | null;
  readonly search = new SearchAddon();
  cwd: string | null;
  readonly #services: TerminalServices;
  readonly #element = document.createElement("div");
  readonly #xterm = createXterm((link) => this.#services.followLink(link));
  readonly #fit = new FitAddon();
  readonly #resizes = new ResizeObserver(() => void this.#layOut());
  readonly #stopTheming = onThemeChange(() => {
    this.#xterm.options.theme = xtermTheme();
  });
  #connection: TerminalConnection | null = null;
  #fittedAt = 0;

  constructor(
    services: TerminalServices,
    id: string,
    number: number,
    facts: TerminalFacts,
    paths: PathOpener,
  ) {
    super({ link: { status: "connecting" }, opened: false, name: facts.name ?? null, finding: 0 });
    this.id = id;
    this.number = number;
    this.service = facts.service ?? null;
    this.run = facts.run ?? null;
    this.cwd = facts.cwd ?? null;
    this.#services = services;
    this.#element.className = "terminal-screen";
    this.#element.addEventListener("focusin", () => void this.#layOut());
    this.#xterm.loadAddon(this.#fit);
    this.#xterm.loadAddon(this.search);
    this.#xterm.registerLinkProvider(pathLinks(this.#xterm, paths));
    this.#xterm.buffer.onBufferChange(({ type }) => {
      this.#element.dataset.rawKeys = String(type === "alternate");
    });
    this.#followRole();
    this.#resizes.observe(this.#element);
  }

  get name(): string {
    return this.state.name ?? this.service ?? (this.run ? "Run" : `Terminal ${this.number}`);
  }

  get exited(): boolean {
    return this.state.link.status === "exited";
  }

  get size(): { cols: number; rows: number } {
    return { cols: this.#xterm.cols, rows: this.#xterm.rows };
  }

  learn({ name, cwd }: TerminalFacts): void {
    this.cwd = cwd ?? this.cwd;
    this.update({ name: name ?? null });
    this.#followRole();
  }

  /** Shows the screen in `parent`. The returned function takes it out again. */
  mount(parent: HTMLElement): () => void {
    parent.append(this.#element);
    return () => this.#element.remove();
  }

  focus(): void {
    this.#xterm.focus();
  }

  clear(): void {
    this.#xterm.clear();
  }

  find(): void {
    this.update({ finding: this.state.finding + 1 });
  }

  stopFinding(): void {
    this.update({ finding: 0 });
    this.#xterm.clearSelection();
    this.focus();
  }

  dispose(): void {
    // The keyboard goes to whatever takes its place.
    if (this.#element.contains(document.activeElement)) focusArea("terminal");
    this.#resizes.disconnect();
    this.#stopTheming();
    this.#connection?.close();
    this.#element.remove();
    this.#xterm.dispose();
  }

  #followRole(): void {
    const watching = !this.#services.session.canEdit;
    if (this.#xterm.options.disableStdin !== watching) this.#xterm.options.disableStdin = watching;
    this.#element.dataset.watching = String(watching);
  }

  async #layOut(): Promise<void> {
    if (!this.state.opened) await loadFont();
    // A hidden or collapsed panel must not squeeze the program that runs in it.
    if (this.#element.clientHeight === 0) return;
    if (!this.state.opened) {
      this.#open();
    } else if (this.#services.session.canEdit) {
      this.#fittedAt = performance.now();
      this.#fit.fit();
      this.#connection?.claimSize();
    }
  }

  /** A shared terminal has the size of whoever used it last, and the others draw it that way. */
  #followSize(cols: number, rows: number): void {
    const inUse =
      this.#element.contains(document.activeElement) ||
      performance.now() - this.#fittedAt < ECHO_MS;
    if (!inUse || !this.#services.session.canEdit) this.#xterm.resize(cols, rows);
  }

  /** Connects only once the size is known, so that history is drawn at the right width. */
  #open(): void {
    this.#xterm.open(this.#element);
    this.#fit.fit();
    this.#connection = new TerminalConnection(this.#services, this.id, this.#xterm, {
      onSize: (cols, rows) => this.#followSize(cols, rows),
      onLink: (link) => {
        if (link.status === "exited") this.#xterm.write(HIDE_CURSOR);
        this.update({ link });
      },
    });
    this.update({ opened: true });
    void accelerate(this.#xterm).then(() => this.#layOut());
  }
}
