import type { Model } from "../workbench/model";
import { SandboxSocket } from "../workbench/sandboxSocket";
import { Store } from "../workbench/store";
import { Client } from "./client";

type Message =
  | { type: "started" }
  | { type: "error"; code: string; detail: string }
  | {
      type: "exit";
      exit_code: number;
      out_of_memory: boolean;
      packages_changed: boolean;
      log: string;
    };

/** The socket recovers from other errors by itself. */
const FINAL_ERRORS = /^(no_language_server|invalid_cwd|unsupported|role_required)$/;
const MOST_CRASHES = 3;
const CRASHES_FORGOTTEN_MS = 180_000;
/** Closing one file and opening the next should not cost a start. */
const LINGER_MS = 30_000;

let pool: Server[] = [];

/** A project's language server, started again for as long as a file needs it. */
export class Server extends Store<{ client: Client | null; failure: string | null }> {
  #socket: SandboxSocket<Message> | null = null;
  #client: Client | null = null;
  #crashes: number[] = [];
  #users = 0;
  #timer: number | undefined;

  /** With no root, for a library's file, it is the server that was last asked for. */
  static of(model: Model, name: string, root: string | null, fallback: string): Server {
    const known = pool.findLast((each) => each.name === name && (!root || each.root === root));
    const server = known ?? new Server(model, name, root ?? fallback);
    pool = [...pool.filter((other) => other !== server), server];
    return server;
  }

  private constructor(
    private readonly model: Model,
    readonly name: string,
    readonly root: string,
  ) {
    super({ client: null, failure: null });
  }

  /** Keeps it running until the returned function is called. */
  hold(): () => void {
    clearTimeout(this.#timer);
    this.#users++;
    if (!this.#socket && !this.state.failure) this.#start();
    return () => {
      if (--this.#users === 0) this.#timer = window.setTimeout(() => this.#stop(), LINGER_MS);
    };
  }

  restart(): void {
    this.#crashes = [];
    this.#start();
  }

  #start(): void {
    this.#stop();
    this.#socket = new SandboxSocket<Message>(this.model.session, {
      path: () => `language/${this.name}?path=${encodeURIComponent(this.root)}`,
      onMessage: (message) => this.#onMessage(message),
      onBinary: (bytes) => this.#onOutput(bytes),
      onStatus: (status) => status === "open" || this.#dropClient(),
    });
  }

  #stop(failure: string | null = null): void {
    this.#socket?.close();
    this.#socket = null;
    this.#dropClient();
    this.update({ failure });
  }

  #dropClient(): void {
    this.#client?.close();
    this.#client = null;
    this.update({ client: null });
  }

  #onMessage(message: Message): void {
    if (message.type === "started") this.#initialize();
    else if (message.type === "error")
      FINAL_ERRORS.test(message.code) && this.#stop(message.detail);
    else if (message.packages_changed) this.#start();
    else if (message.out_of_memory) this.#crashed("The sandbox ran out of memory.");
    else {
      const lastWords = message.log.trim().split("\n").slice(-4).join("\n");
      this.#crashed(`It ended with exit code ${message.exit_code}. ${lastWords}`);
    }
  }

  #initialize(): void {
    const client = new Client(this.root, (bytes) => this.#socket?.send(bytes));
    this.#client = client;
    client.initializing.then(
      () => this.#client === client && this.update({ client }),
      (error) => this.#client === client && this.#crashed(`It did not start: ${error?.message}`),
    );
  }

  #onOutput(bytes: Uint8Array): void {
    try {
      this.#client?.read(bytes);
    } catch {
      this.#crashed("Its output is not the Language Server Protocol.");
    }
  }

  #crashed(reason: string): void {
    const now = performance.now();
    this.#crashes = [...this.#crashes.filter((at) => now - at < CRASHES_FORGOTTEN_MS), now];
    if (this.#crashes.length > MOST_CRASHES) this.#stop(reason);
    else this.#start();
  }
}
