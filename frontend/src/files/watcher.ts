import { RETRY_MS } from "../workbench/calls";
import { SandboxSocket } from "../workbench/sandboxSocket";
import type { Session } from "../workbench/session";

type WatchMessage =
  | { type: "watching"; path: string }
  | { type: "changed"; path: string; names: string[] | null }
  | { type: "watch_failed"; path: string; code: string; detail: string }
  | { type: "error"; code: string; detail: string };

/** Gets the names that changed in a folder, or null if anything in it may have. */
type Listener = (names: string[] | null) => void;

interface Watch {
  listeners: Set<Listener>;
  status: "asked" | "watching" | "failed";
}

/** Shares one socket, and one watch a folder, among the tree and the open files. */
export class FolderWatcher {
  readonly #watches = new Map<string, Watch>();
  readonly #socket: SandboxSocket<WatchMessage>;
  readonly #overhearers = new Set<(folder: string, names: string[] | null) => void>();
  #connected = false;

  constructor(session: Session) {
    this.#socket = new SandboxSocket(session, {
      path: () => "watch",
      onMessage: (message) => this.#receive(message),
      onStatus: (status) => {
        this.#connected = status === "open";
        if (!this.#connected) return;
        for (const [path, watch] of this.#watches) {
          watch.status = "asked";
          this.#socket.send({ type: "watch", path });
        }
      },
    });
  }

  /** While this is false, every listener is due a call once the link is back. */
  get connected(): boolean {
    return this.#connected;
  }

  /**
   * Calls `listener` with null as soon as the watch is in place or refused, and again after each
   * gap. Reading only then misses no change. Returns the function that ends the watch.
   */
  watch(path: string, listener: Listener): () => void {
    const watch: Watch = this.#watches.get(path) ?? { listeners: new Set(), status: "asked" };
    if (watch.listeners.size === 0) this.#socket.send({ type: "watch", path });
    if (watch.status !== "asked") queueMicrotask(() => listener(null));
    this.#watches.set(path, watch);
    watch.listeners.add(listener);
    return () => {
      if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
      this.#watches.delete(path);
      this.#socket.send({ type: "unwatch", path });
    };
  }

  /** Calls `listener` whenever any watch's own are. Returns the function that stops this. */
  onAnyChange(listener: (folder: string, names: string[] | null) => void): () => void {
    this.#overhearers.add(listener);
    return () => this.#overhearers.delete(listener);
  }

  #receive(message: WatchMessage): void {
    // The close code that follows an error says what to do about it.
    if (message.type === "error") return;
    const watch = this.#watches.get(message.path);
    if (!watch) return;
    const notify = (names: string[] | null) => {
      for (const listener of [...watch.listeners]) listener(names);
      for (const listener of this.#overhearers) listener(message.path, names);
    };
    switch (message.type) {
      case "watching":
        watch.status = "watching";
        notify(null);
        break;
      case "changed":
        notify(message.names);
        break;
      case "watch_failed":
        // On a host that is out of watches, the retries double as polling.
        if (watch.status !== "failed" || message.code === "too_many_watches") notify(null);
        watch.status = "failed";
        this.#retryLater(message.path, watch);
        break;
      default:
        message satisfies never;
    }
  }

  /** A folder that was deleted may come back, as when switching branches. */
  #retryLater(path: string, watch: Watch): void {
    window.setTimeout(() => {
      const wanted = this.#watches.get(path) === watch && watch.status === "failed";
      if (wanted) this.#socket.send({ type: "watch", path });
    }, RETRY_MS);
  }
}
