const WINDOW_BYTES = 128 * 1024;
const FRAME_BYTES = 32 * 1024;
const LONGEST_HOLD_MS = 3000;

/** Input on its way to a terminal. Sends no more than the server has room for. */
export class InputQueue {
  readonly #send: (frame: Uint8Array) => boolean;
  #waiting: Uint8Array[] = [];
  #unacknowledged = 0;
  #holds = 0;

  /** `send` returns false while the link is down. */
  constructor(send: (frame: Uint8Array) => boolean) {
    this.#send = send;
  }

  push(bytes: Uint8Array): void {
    this.#waiting.push(bytes);
    this.flush();
  }

  acknowledge(bytes: number): void {
    this.#unacknowledged -= bytes;
    this.flush();
  }

  /** Sends nothing more until `work` is done, or has taken too long. */
  async holdFor(work: Promise<unknown>): Promise<void> {
    this.#holds++;
    await Promise.race([work, new Promise((resolve) => setTimeout(resolve, LONGEST_HOLD_MS))]);
    this.#holds--;
    this.flush();
  }

  /** Drops what has not been sent. */
  clear(): void {
    this.#waiting = [];
  }

  /** The link broke. What was in flight may be lost, so the rest of a paste must not follow it. */
  linkLost(): void {
    this.clear();
    this.#unacknowledged = 0;
  }

  flush(): void {
    if (this.#holds > 0) return;
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const room = Math.min(FRAME_BYTES, WINDOW_BYTES - this.#unacknowledged);
      const frame = next.subarray(0, room);
      if (room === 0 || !this.#send(frame)) return;
      this.#unacknowledged += frame.length;
      if (frame.length < next.length) this.#waiting[0] = next.subarray(frame.length);
      else this.#waiting.shift();
    }
  }
}
