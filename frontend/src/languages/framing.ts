const MAX_MESSAGE = 64 * 1024 * 1024;
const MAX_HEADER = 1024;
/** Below the server's limit on one WebSocket message. */
const PIECE = 128 * 1024;

/** A message with its header, in pieces that each fit a WebSocket message. */
export function* frame(message: string): Generator<Uint8Array> {
  const size = new TextEncoder().encode(message).length;
  const bytes = new TextEncoder().encode(`Content-Length: ${size}\r\n\r\n${message}`);
  for (let at = 0; at < bytes.length; at += PIECE) yield bytes.subarray(at, at + PIECE);
}

/** Turns a server's bytes back into messages. Throws if they are not the protocol. */
export class Unframer {
  #header = "";
  #body: Uint8Array | null = null;
  #filled = 0;

  *read(bytes: Uint8Array): Generator<string> {
    let at = 0;
    while (at < bytes.length) {
      if (!this.#body) {
        this.#readHeader(bytes[at++] ?? 0);
        continue;
      }
      const piece = bytes.subarray(at, at + this.#body.length - this.#filled);
      this.#body.set(piece, this.#filled);
      this.#filled += piece.length;
      at += piece.length;
      if (this.#filled < this.#body.length) return;
      const message = new TextDecoder().decode(this.#body);
      this.#body = null;
      yield message;
    }
  }

  #readHeader(byte: number): void {
    this.#header += String.fromCharCode(byte);
    if (this.#header.length < MAX_HEADER && !this.#header.endsWith("\r\n\r\n")) return;
    const size = Number(/^content-length: *(\d+)\r$/im.exec(this.#header)?.[1]);
    if (!(size > 0 && size <= MAX_MESSAGE)) throw new Error("A message has no usable length.");
    this.#header = "";
    this.#body = new Uint8Array(size);
    this.#filled = 0;
  }
}
