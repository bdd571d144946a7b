import { ApiError, messageOf } from "../../api/client";
import { settings, type View } from "../settings";

const VERSION = 1;

export interface Output {
  stream: "stdout" | "stderr" | "display";
  text: string;
  image?: string;
}

export type Answer =
  | { type: "ready"; embed: string; view: View | "none" }
  | ({ type: "output" } & Output)
  | { type: "exit"; code: number }
  | { type: "result"; content?: string }
  | { type: "error"; code: string; detail: string }
  | { type: "resize"; height: number };

export type Send = (answer: Answer) => void;
export type Message = Record<string, unknown>;

/** Messages to and from the page that frames this one, if its origin is allowed. */
export class Channel {
  #origin: string | null = null;

  constructor(receive: (message: Message, reply: Send) => void) {
    if (parent === window) return;
    const known = location.ancestorOrigins?.[0] ?? /^\w+:\/\/[^/]+/.exec(document.referrer)?.[0];
    if (known && isAllowed(known)) this.#origin = known;
    addEventListener("message", ({ source, origin, data }) => {
      // A page may post other things to all its frames.
      if (source !== parent || !isAllowed(origin) || data?.forkyard === undefined) return;
      this.#origin = origin;
      const reply: Send = (answer) => this.send(answer, data.id);
      if (data.forkyard === VERSION) return receive(data, reply);
      const detail = `This embed speaks version ${VERSION} of the host API.`;
      reply({ type: "error", code: "unknown_version", detail });
    });
  }

  send(answer: Answer, id?: unknown): void {
    const message = { forkyard: VERSION, ...answer, ...(id !== undefined && { id }) };
    if (this.#origin) parent.postMessage(message, this.#origin);
  }
}

export function failure(error: unknown): Answer {
  const code = error instanceof ApiError ? error.code : "failed";
  return { type: "error", code, detail: messageOf(error) };
}

function isAllowed(origin: string): boolean {
  // An opaque origin, "null", cannot be addressed.
  if (!/^https?:\/\//.test(origin)) return false;
  return origin === location.origin || settings.origins.some((each) => matches(each, origin));
}

/** The server lets a pattern hold nothing but a scheme, a host name, a port and stars. */
function matches(pattern: string, origin: string): boolean {
  const source = pattern
    .replaceAll(".", "\\.")
    .replace("//*", "//[^/:]+")
    .replace(/:\*$/, "(:\\d+)?");
  return pattern === "*" || new RegExp(`^${source}$`).test(origin);
}
