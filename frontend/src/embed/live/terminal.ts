import { FitAddon } from "@xterm/addon-fit";
import { onThemeChange } from "../../design/theme";
import { withoutEscapes } from "../../notebook/outputs/escapes";
import { TerminalConnection } from "../../terminal/connection";
import { createXterm, xtermTheme } from "../../terminal/xterm";
import type { Fork } from "../fork";
import { INTERRUPTED, type Run } from "../runner";
import "./terminal.css";

const HIDE_CURSOR = "\x1b[?25l";

/** One xterm for every run. It opens while the first fork starts, so that output need not wait. */
export class Screen {
  readonly #xterm = createXterm(() => false);
  readonly #pendingSaves: () => Promise<void> | null;
  #connection: TerminalConnection | null = null;

  constructor(parent: HTMLElement, pendingSaves: () => Promise<void> | null) {
    this.#pendingSaves = pendingSaves;
    const element = Object.assign(document.createElement("div"), { className: "terminal-screen" });
    const fitting = new FitAddon();
    const fit = () => {
      if (element.clientHeight > 0) fitting.fit();
      this.#connection?.claimSize();
    };
    parent.append(element);
    this.#xterm.loadAddon(fitting);
    this.#xterm.open(element);
    fit();
    new ResizeObserver(fit).observe(element);
    onThemeChange(() => {
      this.#xterm.options.theme = xtermTheme();
    });
    const letTabLeave = (event: KeyboardEvent) => {
      if (event.key === "Tab" && (event.shiftKey || !this.#connection)) event.stopPropagation();
    };
    element.addEventListener("keydown", letTabLeave, { capture: true });
  }

  focus(): void {
    this.#xterm.focus();
  }

  /** Shows a terminal until its program exits, and resolves to the exit code. */
  attach(fork: Fork, id: string, { stopped, emit, mayFocus }: Run): Promise<number> {
    const services = { session: sessionOf(fork), pendingSaves: this.#pendingSaves };
    const decoder = new TextDecoder();
    this.#xterm.reset();
    if (mayFocus()) this.focus();
    return new Promise((resolve, reject) => {
      const end = (code: number) => {
        if (this.#connection !== connection) return;
        this.#connection = null;
        connection.close();
        this.#xterm.write(HIDE_CURSOR);
        if (fork.ended) reject(fork.signal.reason);
        else resolve(code);
      };
      const connection = new TerminalConnection(services, id, this.#xterm, {
        onSize: () => {},
        onOutput: (bytes) => {
          const shown = withoutEscapes(decoder.decode(bytes, { stream: true }));
          if (shown) emit({ stream: "stdout", text: shown.replace(/\r+\n/g, "\n") });
        },
        onLink: (link) => {
          if (link.status === "exited") end(link.exitCode);
          if (link.status === "gone") void services.session.refresh().then(() => end(INTERRUPTED));
        },
      });
      this.#connection = connection;
      const over = AbortSignal.any([stopped, fork.signal]);
      if (over.aborted) end(INTERRUPTED);
      over.addEventListener("abort", () => end(INTERRUPTED));
    });
  }
}

/** Not a ReaderSession, which would put React between the click and the first output. */
function sessionOf(fork: Fork) {
  return {
    id: fork.id,
    live: true,
    canEdit: true,
    onLiveChange: () => () => {},
    use: () => null,
    refresh: () => fork.check().catch(() => {}),
  };
}
