import { CloseCode, ReconnectingSocket, type SocketOptions } from "../events/socket";
import { RETRY_MS } from "./calls";
import type { Session } from "./session";

export type SocketSession = Pick<Session, "id" | "live" | "onLiveChange" | "refresh">;

/** A socket into the sandbox that is open whenever the sandbox is live, and only then. */
export class SandboxSocket<Message extends { type: string }> {
  readonly #session: SocketSession;
  readonly #options: SocketOptions<Message>;
  readonly #unsubscribe: () => void;
  #socket: ReconnectingSocket<Message> | null = null;
  #timer: number | undefined;

  /** `options.path` is relative to the sandbox's socket routes. */
  constructor(session: SocketSession, options: SocketOptions<Message>) {
    this.#session = session;
    this.#options = options;
    this.#unsubscribe = session.onLiveChange((live) => (live ? this.#open() : this.#suspend()));
    if (session.live) this.#open();
  }

  /** Returns false if the link is down. */
  send(data: Parameters<ReconnectingSocket<Message>["send"]>[0]): boolean {
    return this.#socket?.send(data) ?? false;
  }

  close(): void {
    this.#unsubscribe();
    this.#drop();
  }

  #open(): void {
    this.#drop();
    this.#socket = new ReconnectingSocket({
      ...this.#options,
      path: () => `/ws/sandboxes/${this.#session.id}/${this.#options.path()}`,
      onStatus: (status, code) => {
        if (status === "closed") void this.#session.refresh();
        if (code !== CloseCode.notRunning) return this.#options.onStatus?.(status, code);
        // A restart can be over before the session sees it, so do not count on `live` changing.
        this.#suspend();
        this.#timer = window.setTimeout(() => this.#open(), RETRY_MS);
      },
    });
  }

  #suspend(): void {
    this.#drop();
    this.#options.onStatus?.("offline");
  }

  #drop(): void {
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#socket = null;
  }
}
