// The page's one sandbox, which is reached through a hidden frame of the embed.
import { element } from "./dom";
import type { Language } from "./transcripts";

const HELLO_EVERY_MS = 250;
/** Counted from the frame's `load`, which a browser also fires for a frame that it refused. */
const ANSWER_WITHIN_MS = 10_000;

export interface Printed {
  stream: "stdout" | "stderr" | "display";
  text?: string;
  image?: string;
}

type Answer = { forkyard?: number; id?: number } & (
  | { type: "ready" | "result" }
  | ({ type: "output" } & Printed)
  | { type: "exit"; code: number }
  | { type: "error"; detail: string }
);

export class Sandbox {
  #frame?: HTMLIFrameElement;
  #ready?: Promise<void>;
  #lastId = 0;
  #turns: Promise<unknown> = Promise.resolve();
  /** By the id of the request. The frame's start has the id 0. */
  readonly #listeners = new Map<number, (answer: Answer) => void>();

  constructor(private readonly url: URL) {
    addEventListener("message", ({ data, source, origin }: MessageEvent<Answer | null>) => {
      const isOurs = source === this.#frame?.contentWindow && origin === url.origin;
      if (isOurs && data?.forkyard === 1) this.#listeners.get(data.id ?? 0)?.(data);
    });
  }

  get isOpen(): boolean {
    return this.#frame !== undefined;
  }

  /** Blocks run one at a time, in the order that they were asked for. */
  inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", reject);
      this.#turns = this.#turns.then(() => {
        signal.removeEventListener("abort", reject);
        return signal.aborted ? undefined : work().then(resolve, reject);
      });
    });
  }

  /** Resolves to the exit code, and rejects with why it could not run. */
  async run(
    code: string,
    language: Language,
    signal: AbortSignal,
    onOutput: (printed: Printed) => void,
  ): Promise<number> {
    const giveUp = () => this.close();
    if (!this.#ready) {
      signal.addEventListener("abort", giveUp);
      this.#ready = this.#open().finally(() => signal.removeEventListener("abort", giveUp));
    }
    await this.#ready;
    const id = ++this.#lastId;
    const stop = () => this.#send({ type: "stop", id: ++this.#lastId });
    signal.addEventListener("abort", stop);
    return new Promise<number>((resolve, reject) => {
      this.#listeners.set(id, (answer) => {
        if (answer.type === "output") onOutput(answer);
        if (answer.type === "exit") resolve(answer.code);
        if (answer.type === "error") reject(new Error(answer.detail));
      });
      this.#send({ type: "run", id, code, language });
    }).finally(() => {
      this.#listeners.delete(id);
      signal.removeEventListener("abort", stop);
    });
  }

  /** The frame ends its fork as it goes. The next run gets a new one. */
  close(detail = "The sandbox was restarted."): void {
    this.#frame?.remove();
    this.#frame = this.#ready = undefined;
    for (const listener of this.#listeners.values()) listener({ type: "error", detail });
  }

  #send(message: object): void {
    this.#frame?.contentWindow?.postMessage({ forkyard: 1, ...message }, this.url.origin);
  }

  #open(): Promise<void> {
    const { url } = this;
    const frame = element("iframe", { src: `${url}?view=none`, title: "Forkyard sandbox" });
    frame.style.setProperty("display", "none", "important");
    const timers: number[] = [];
    const fail = (detail: string) => {
      if (this.#frame === frame && this.#listeners.has(0)) this.close(detail);
    };
    const hello = () => this.#send({ type: "hello", id: 0 });
    frame.onload = () => {
      const silence = `${url.host} did not answer. It may be down, or this site may block its frame.`;
      timers.push(setInterval(hello, HELLO_EVERY_MS), setTimeout(fail, ANSWER_WITHIN_MS, silence));
      frame.onload = null;
      hello();
    };
    this.#frame = frame;
    document.body.append(frame);
    // A site's policy may forbid this question and still allow the frame.
    fetch(`${url}/access`, { credentials: "omit" })
      .then(
        async (response) =>
          response.status < 500 && !response.ok && fail((await response.json()).detail),
      )
      .catch(() => {});
    return new Promise<void>((resolve, reject) => {
      this.#listeners.set(0, (answer) => {
        if (answer.type === "ready") resolve();
        if (answer.type !== "error") return;
        reject(new Error(answer.detail));
        if (this.#frame === frame) this.close(answer.detail);
      });
    }).finally(() => {
      this.#listeners.delete(0);
      timers.forEach(clearTimeout);
    });
  }
}
