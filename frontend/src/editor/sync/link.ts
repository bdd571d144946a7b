import { WORDINGS } from "../../files/api";
import { SandboxSocket } from "../../workbench/sandboxSocket";
import type { Session } from "../../workbench/session";
import { type Format, isObstacle } from "../fileState";
import { Replica } from "./replica";

const LENGTH_BYTES = 4;
const FRAME_BYTES = 128 * 1024;
const LOST: Problem = { code: "offline", detail: "The sandbox is out of reach." };

export interface Problem {
  code: string;
  detail: string;
}

export interface Status {
  received: number;
  saved: boolean;
  format: Format;
  problem: Problem | null;
}

interface Person {
  id: number;
  name: string;
  can_edit: boolean;
  cursor: string | null;
}

type Message =
  | { type: "welcome"; epoch: string; you: number; can_edit: boolean }
  | ({ type: "status" } & Status)
  | { type: "people"; items: Person[] }
  | { type: "reply"; id: number; error?: Problem }
  | ({ type: "error" } & Problem);

export type Request =
  | { type: "save"; overwrite?: boolean }
  | ({ type: "set_format" } & Partial<Format>)
  | { type: "reopen"; encoding: string };

/** What the server has said since one `welcome`. */
export interface Connection {
  replica: Replica;
  you: number;
  canEdit: boolean;
  status: Status | null;
  people: Person[];
}

interface Listener {
  onStatus(connection: Connection): void;
  onPeople(): void;
  onLost(): void;
  /** Connecting again would not help until something changes. */
  onRefused(problem: Problem): void;
}

function reworded({ code, detail }: Problem): Problem {
  return { code, detail: WORDINGS[code] ?? detail };
}

/** The client's end of docs/document-protocol.md. */
export class DocumentLink {
  connection: Connection | null = null;
  readonly #socket: SandboxSocket<Message>;
  readonly #listener: Listener;
  readonly #waiting = new Map<number, (problem: Problem | null) => void>();
  #unfinished = new Uint8Array();
  #lastError = LOST;
  #sent = 0;
  #lastId = 0;
  #cursor: string | null = null;

  constructor(session: Session, path: string, listener: Listener) {
    this.#listener = listener;
    this.#socket = new SandboxSocket(session, {
      path: () => `document?path=${encodeURIComponent(path)}`,
      onMessage: (message) => this.#receive(message),
      onBinary: (bytes) => this.#receiveBytes(bytes),
      onStatus: (status) => {
        this.#forget();
        if (status === "closed") listener.onRefused(this.#lastError);
        else listener.onLost();
      },
    });
  }

  /** Returns the count that `received` reaches when the server has it. */
  sendUpdate(update: Uint8Array): number {
    const framed = new Uint8Array(LENGTH_BYTES + update.length);
    new DataView(framed.buffer).setUint32(0, update.length);
    framed.set(update, LENGTH_BYTES);
    for (let at = 0; at < framed.length; at += FRAME_BYTES) {
      this.#socket.send(framed.subarray(at, at + FRAME_BYTES));
    }
    return ++this.#sent;
  }

  sendCursor(cursor: string): void {
    if (cursor !== this.#cursor) this.#socket.send({ type: "cursor", cursor });
    this.#cursor = cursor;
  }

  /** Resolves with what went wrong, if anything did. */
  request(request: Request): Promise<Problem | null> {
    const id = ++this.#lastId;
    if (!this.#socket.send({ ...request, id })) return Promise.resolve(LOST);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  close(): void {
    this.#socket.close();
    this.#forget();
  }

  #forget(): void {
    this.connection = this.#cursor = null;
    this.#unfinished = new Uint8Array();
    this.#sent = 0;
    for (const resolve of this.#waiting.values()) resolve(LOST);
    this.#waiting.clear();
  }

  #receive(message: Message): void {
    const { connection } = this;
    switch (message.type) {
      case "welcome": {
        const { epoch, you, can_edit: canEdit } = message;
        this.connection = { replica: new Replica(epoch), you, canEdit, status: null, people: [] };
        break;
      }
      case "status":
        if (!connection) break;
        connection.status = { ...message, problem: message.problem && reworded(message.problem) };
        this.#listener.onStatus(connection);
        break;
      case "people":
        if (connection) connection.people = message.items;
        this.#listener.onPeople();
        break;
      case "reply":
        this.#waiting.get(message.id)?.(message.error ? reworded(message.error) : null);
        this.#waiting.delete(message.id);
        break;
      case "error":
        this.#lastError = reworded(message);
        if (isObstacle(message.code) || message.code === "too_many_documents") {
          this.#listener.onRefused(this.#lastError);
        }
        break;
      default:
        message satisfies never;
    }
  }

  #receiveBytes(bytes: Uint8Array): void {
    let rest = new Uint8Array(this.#unfinished.length + bytes.length);
    rest.set(this.#unfinished);
    rest.set(bytes, this.#unfinished.length);
    while (rest.length >= LENGTH_BYTES) {
      const end = LENGTH_BYTES + new DataView(rest.buffer, rest.byteOffset).getUint32(0);
      if (rest.length < end) break;
      this.connection?.replica.take(rest.subarray(LENGTH_BYTES, end));
      rest = rest.subarray(end);
    }
    this.#unfinished = rest;
  }
}
