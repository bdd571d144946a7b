import { hasCode, reader, request } from "../api/client";

/** "offline" is between attempts; "closed" is final. */
export type SocketStatus = "connecting" | "open" | "offline" | "closed";

export const CloseCode = {
  done: 1000,
  badMessage: 4400,
  signedOut: 4401,
  notFound: 4404,
  notRunning: 4409,
} as const;

export interface SocketOptions<Message> {
  /** The path and query. It is asked for anew at each attempt. */
  path(): string;
  onMessage(message: Message): void;
  onBinary?(bytes: Uint8Array): void;
  /** "closed" comes with the CloseCode that made another attempt pointless. */
  onStatus?(status: SocketStatus, code?: number): void;
}

const FINAL_CODES: number[] = Object.values(CloseCode);
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5_000;
const HEARTBEAT_MS = 10_000;
const NEW_COOKIE_MS = 1_000;

/** A WebSocket to this server that notices a dead link and connects again by itself. */
export class ReconnectingSocket<Message extends { type: string }> {
  private socket: WebSocket | undefined;
  private timer: number | undefined;
  private failures = 0;
  private readonly lifetime = new AbortController();

  constructor(private readonly options: SocketOptions<Message>) {
    const { signal } = this.lifetime;
    addEventListener("online", () => this.retryNow(), { signal });
    addEventListener("offline", () => this.retryLater(), { signal });
    this.connect();
  }

  /** Sends bytes as they are and anything else as JSON. Returns false if the link is down. */
  send(data: Uint8Array | { type: string; [field: string]: unknown }): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(data instanceof Uint8Array ? data : JSON.stringify(data));
    return true;
  }

  /** Skips the wait before the next attempt. */
  retryNow(): void {
    if (!this.socket && !this.lifetime.signal.aborted) this.connect();
  }

  /** Ends the connection for good. No callback runs afterwards. */
  close(): void {
    this.lifetime.abort();
    this.drop();
  }

  private connect(): void {
    this.drop();
    const url = location.origin.replace(/^http/, "ws") + this.options.path();
    const socket = new WebSocket(url, reader.token);
    this.socket = socket;
    socket.binaryType = "arraybuffer";

    let silentBeats = 0;
    this.timer = setInterval(() => {
      if (++silentBeats > 2) this.retryLater();
      else this.send({ type: "ping" });
    }, HEARTBEAT_MS);

    socket.onopen = () => this.options.onStatus?.("open");
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      silentBeats = 0;
      this.receive(data);
    };
    socket.onclose = ({ code }) => void this.closed(code);
  }

  private receive(data: string | ArrayBuffer): void {
    if (typeof data !== "string") {
      this.options.onBinary?.(new Uint8Array(data));
      return;
    }
    const message: Message = JSON.parse(data);
    // A server that accepts only to report an error must not be retried at full speed.
    if (message.type !== "error") this.failures = 0;
    if (message.type !== "pong") this.options.onMessage(message);
  }

  private async closed(code: number): Promise<void> {
    this.drop();
    // Changing the password replaces this browser's session, which ends its sockets too.
    const final = code === CloseCode.signedOut ? await isSignedOut() : FINAL_CODES.includes(code);
    if (this.lifetime.signal.aborted) return;
    if (final) {
      this.close();
      this.options.onStatus?.("closed", code);
    } else {
      this.retryLater();
    }
  }

  private retryLater(): void {
    this.drop();
    const ceiling = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    // Jitter keeps a classroom from reconnecting all at once.
    this.timer = setTimeout(() => this.connect(), (ceiling * (1 + Math.random())) / 2);
    this.options.onStatus?.("offline");
  }

  private drop(): void {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
  }
}

async function isSignedOut(): Promise<boolean> {
  // A socket can end before the answer that carries the new session's cookie has arrived.
  await new Promise((resolve) => setTimeout(resolve, NEW_COOKIE_MS));
  return request("/api/v1/me").then(
    () => false,
    (error: unknown) => hasCode(error, "signed_out"),
  );
}
