import { ApiError } from "../api/client";
import { SandboxSocket } from "../workbench/sandboxSocket";
import type { Session } from "../workbench/session";
import type { News, Problem, Request, Result } from "./protocol";

type Reply = { type: "reply"; id: number; error?: Problem };

interface LinkOptions {
  path(): string;
  onNews(news: News): void;
  onLost(): void;
  /** The notebook cannot be opened, or can no longer. The link may still try again. */
  onRefused(problem: Problem): void;
}

const FRAME_BYTES = 64 * 1024;
const utf8 = new TextEncoder();

/** The code of a request that the link's loss left unanswered. It may have been carried out. */
export const LOST = "offline";

/** A notebook's socket: lines of JSON, and requests matched with their replies. */
export class NotebookLink {
  readonly #options: LinkOptions;
  readonly #socket: SandboxSocket<{ type: "error" } & Problem>;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #decoder = new TextDecoder();
  #partialLine = "";
  #lastId = 0;

  constructor(session: Session, options: LinkOptions) {
    this.#options = options;
    this.#socket = new SandboxSocket(session, {
      path: () => `notebook?path=${encodeURIComponent(options.path())}`,
      onMessage: (problem) => options.onRefused(problem),
      onBinary: (bytes) => this.#receive(bytes),
      onStatus: (status) => status !== "open" && this.#lose(),
    });
  }

  request<Sent extends Request>(request: Sent): Promise<Result<Sent["type"]>> {
    const id = ++this.#lastId;
    const line = utf8.encode(`${JSON.stringify({ ...request, id })}\n`);
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, (reply) => {
        this.#waiting.delete(id);
        if (reply.error) reject(new ApiError(0, reply.error.code, reply.error.detail));
        else resolve(reply as Result<Sent["type"]>);
      });
      for (let start = 0; start < line.length; start += FRAME_BYTES) {
        if (!this.#socket.send(line.subarray(start, start + FRAME_BYTES))) return this.#lose();
      }
    });
  }

  close(): void {
    this.#socket.close();
    this.#lose();
  }

  #receive(bytes: Uint8Array): void {
    const lines = this.#decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? "";
    for (const line of lines) {
      const message: News | Reply = JSON.parse(line);
      if (message.type === "reply") this.#waiting.get(message.id)?.(message);
      else this.#options.onNews(message);
    }
  }

  #lose(): void {
    this.#decoder = new TextDecoder();
    this.#partialLine = "";
    this.#options.onLost();
    const error = { code: LOST, detail: "The sandbox is out of reach." };
    for (const [id, answer] of this.#waiting) answer({ type: "reply", id, error });
  }
}
