import type { IDisposable, Terminal } from "@xterm/xterm";
import { CloseCode, type SocketStatus } from "../events/socket";
import type { FileApi } from "../files/api";
import { SandboxSocket, type SocketSession } from "../workbench/sandboxSocket";
import type { Session } from "../workbench/session";
import { InputQueue } from "./input";
import type { PathOpener } from "./paths";

type TerminalMessage =
  | { type: "replay"; reset: boolean; length: number; offset: number }
  | { type: "size"; cols: number; rows: number }
  | { type: "input_ack"; bytes: number }
  | { type: "exit"; exit_code: number }
  | { type: "error"; code: string; detail: string };

export type Link =
  { status: "connecting" | "open" | "offline" | "gone" } | { status: "exited"; exitCode: number };

export interface TerminalServices {
  session: Session;
  files: FileApi;
  openFile: PathOpener["open"];
  /** Finishes the editor's saves. Returns null if none is due. */
  pendingSaves(): Promise<void> | null;
  /** Opens a link that leads into the sandbox, and says whether it does. */
  followLink(link: string): boolean;
}

interface Services extends Pick<TerminalServices, "pendingSaves"> {
  session: SocketSession & Pick<Session, "canEdit" | "use">;
}

interface Listener {
  onOutput?(bytes: Uint8Array): void;
  onLink(link: Link): void;
  /** The terminal's size in the sandbox, whoever set it. */
  onSize(cols: number, rows: number): void;
}

const ACK_BYTES = 16 * 1024;
const CTRL_C = "\x03";
const utf8 = new TextEncoder();
/** Written like output, so that it takes effect after whatever xterm has yet to parse. */
const RESET = utf8.encode("\x1bc\x1b[?25h");
/** What a terminal answers to a query about its cursor, modes, colours, size or focus. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are escape sequences.
const ANSWER = /^\x1b(\[[?>]?[\d;]*(\$y|[cnRtIO])$|[\]P].)/;

/** Joins an xterm to a terminal in the sandbox, with flow control both ways, across reconnects. */
export class TerminalConnection {
  readonly #services: Services;
  readonly #xterm: Terminal;
  readonly #listener: Listener;
  readonly #socket: SandboxSocket<TerminalMessage>;
  readonly #typing: IDisposable[];
  readonly #input = new InputQueue((frame) => this.#socket.send(frame));
  /** The stream position after `#historyDue` more bytes; null before the first replay. */
  #position: number | null = null;
  #historyDue = 0;
  #historyUnparsed = 0;
  /** Output drawn but not acknowledged on the present socket; null while there is none. */
  #drawn: { bytes: number } | null = null;
  /** The size that the sandbox last had, or was last asked for. */
  #size = "";

  constructor(services: Services, id: string, xterm: Terminal, listener: Listener) {
    this.#services = services;
    this.#xterm = xterm;
    this.#listener = listener;
    this.#socket = new SandboxSocket(services.session, {
      path: () => `terminals/${id}?${this.#query()}`,
      onMessage: (message) => this.#receive(message),
      onBinary: (bytes) => this.#draw(bytes),
      onStatus: (status, code) => this.#statusChanged(status, code),
    });
    this.#typing = [
      xterm.onData((data) => this.#type(data)),
      xterm.onBinary((data) => this.#input.push(Uint8Array.from(data, (c) => c.charCodeAt(0)))),
    ];
  }

  close(): void {
    this.#socket.close();
    for (const listener of this.#typing) listener.dispose();
  }

  /** Gives the terminal the size of this screen. */
  claimSize(): void {
    const { cols, rows } = this.#xterm;
    if (this.#size === `${cols}x${rows}` || !this.#services.session.canEdit) return;
    if (this.#socket.send({ type: "resize", cols, rows })) this.#size = `${cols}x${rows}`;
  }

  #query(): string {
    const size = `cols=${this.#xterm.cols}&rows=${this.#xterm.rows}&sizes=true`;
    // Half a replay is no place to resume from.
    const resumable = this.#position !== null && this.#historyDue === 0;
    return resumable ? `${size}&offset=${this.#position}` : size;
  }

  #statusChanged(status: SocketStatus, code?: number): void {
    if (status === "open") {
      this.#drawn = { bytes: 0 };
      this.#size = "";
      this.claimSize();
      this.#input.flush();
      return;
    }
    if (this.#drawn) this.#input.linkLost();
    this.#drawn = null;
    this.#listener.onLink({ status: code === CloseCode.notFound ? "gone" : "offline" });
  }

  #receive(message: TerminalMessage): void {
    switch (message.type) {
      case "replay":
        if (message.reset) this.#xterm.write(RESET);
        this.#position = message.offset;
        this.#historyDue = message.length;
        this.#listener.onLink({ status: "open" });
        break;
      case "size":
        this.#size = `${message.cols}x${message.rows}`;
        // After the output that was made for the size before it.
        this.#xterm.write("", () => this.#listener.onSize(message.cols, message.rows));
        break;
      case "input_ack":
        this.#input.acknowledge(message.bytes);
        break;
      case "exit":
        this.close();
        this.#listener.onLink({ status: "exited", exitCode: message.exit_code });
        break;
      case "error":
        // The close code that follows says what to do about it.
        break;
      default:
        message satisfies never;
    }
  }

  #draw(bytes: Uint8Array): void {
    this.#listener.onOutput?.(bytes);
    const history = bytes.subarray(0, this.#historyDue);
    const live = bytes.subarray(history.length);
    if (history.length > 0) {
      this.#historyDue -= history.length;
      this.#historyUnparsed++;
      this.#write(history, () => this.#historyUnparsed--);
    }
    if (live.length > 0) {
      this.#position = (this.#position ?? 0) + live.length;
      this.#write(live);
    }
  }

  /** Acknowledges output only once xterm has taken it, which slows a flood to the browser's pace. */
  #write(bytes: Uint8Array, onParsed?: () => void): void {
    const drawn = this.#drawn;
    this.#xterm.write(bytes, () => {
      onParsed?.();
      if (!drawn || drawn !== this.#drawn) return;
      drawn.bytes += bytes.length;
      if (drawn.bytes < ACK_BYTES) return;
      this.#socket.send({ type: "ack", bytes: drawn.bytes });
      drawn.bytes = 0;
    });
  }

  #type(data: string): void {
    const { session } = this.#services;
    const isAnswer = ANSWER.test(data);
    // The program that asked is long past listening: the answer would land at the prompt.
    if (isAnswer && (this.#historyUnparsed > 0 || !session.live)) return;
    if (!isAnswer) this.claimSize();
    // Keys wait here for a wake, in order, because the queue is emptied when a link breaks.
    const waking = !isAnswer && session.use();
    if (waking) void waking.then(() => this.#enter(data));
    else this.#enter(data);
  }

  #enter(data: string): void {
    if (data === CTRL_C) this.#input.clear();
    // A command entered straight after an edit must see that edit.
    const saves = data === "\r" && this.#services.pendingSaves();
    if (saves) void this.#input.holdFor(saves);
    this.#input.push(utf8.encode(data));
  }
}
