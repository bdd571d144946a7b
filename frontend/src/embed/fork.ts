import { ApiError, api, body, hasCode, request, type Schemas } from "../api/client";
import { FileApi } from "../files/api";
import { settings } from "./settings";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
export const ENDED = "fork_ended";

/** One sandbox of the reader's, from its start to its end. */
export class Fork {
  readonly id: string;
  readonly files: FileApi;
  /** For calls made with `api`. */
  readonly params: { path: { sandbox_id: string } };
  readonly #life = new AbortController();
  /** Aborts when the fork ends. */
  readonly signal = this.#life.signal;

  static async start(): Promise<Fork> {
    const params = { path: { embed_id: settings.id } };
    const call = api.POST("/api/v1/embeds/{embed_id}/forks", { params, credentials: "omit" });
    return new Fork(await body(call));
  }

  constructor(readonly grant: Schemas["ReaderFork"]) {
    this.id = grant.sandbox_id;
    this.files = new FileApi(this.id);
    this.params = { path: { sandbox_id: this.id } };
  }

  get ended(): boolean {
    return this.signal.aborted;
  }

  onEnd(listener: () => void): void {
    this.signal.addEventListener("abort", listener);
  }

  /** Waits for a call to this fork. If it shows that the fork is gone, the error is ENDED. */
  async watch<Result>(call: Promise<Result>): Promise<Result> {
    try {
      return await call;
    } catch (error) {
      if (hasCode(error, "sandbox_not_found")) this.#noteEnd();
      throw this.ended ? this.signal.reason : error;
    }
  }

  /** Throws if the fork is gone. */
  async check(): Promise<void> {
    await this.watch(api.GET("/api/v1/sandboxes/{sandbox_id}", { params: this.params }));
  }

  async read(path: string): Promise<string> {
    const file = await this.watch(this.files.read(path, MAX_FILE_BYTES));
    try {
      return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(file?.bytes);
    } catch {
      throw new ApiError(0, "not_text", `${path} is not UTF-8 text.`);
    }
  }

  /** The events of a route that answers with a line of JSON for each. */
  async *stream<Event>(route: "exec" | "code", fields: object): AsyncGenerator<Event> {
    const init = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields),
      signal: this.signal,
    };
    const answer = await this.watch(request(`/api/v1/sandboxes/${this.id}/${route}/stream`, init));
    const pieces = answer.body?.pipeThrough(new TextDecoderStream()).getReader();
    let partial = "";
    let failure = new ApiError(0, "offline", "The connection broke before the run had ended.");
    reading: while (pieces) {
      const piece = await pieces.read().catch(() => null);
      if (!piece || piece.done) break;
      const lines = piece.value.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const event of lines.map((line) => JSON.parse(line))) {
        if (event.type === "error") {
          failure = new ApiError(0, event.code, event.detail);
          break reading;
        }
        yield event;
        if (event.type === "exit" || event.type === "result") return;
      }
    }
    await this.check();
    throw failure;
  }

  /** Works while the page is closing, too. */
  async end(): Promise<void> {
    if (this.ended) return;
    this.#noteEnd();
    const headers = { Authorization: `Bearer ${this.grant.token}` };
    const init = { method: "DELETE", headers, keepalive: true };
    // Failing that, it ends when it has been idle.
    await request(`/api/v1/embeds/${settings.id}/forks/${this.id}`, init).catch(() => {});
  }

  #noteEnd(): void {
    this.#life.abort(new ApiError(0, ENDED, "The sandbox has ended."));
  }
}
