import { api, body, hasCode, messageOf, type Schemas } from "../api/client";
import type { SocketStatus } from "../events/socket";
import type { FeedEvent } from "../events/useEvents";
import { RETRY_MS } from "./calls";
import { Store } from "./store";

export type Sandbox = Schemas["Sandbox"];
export type Lifecycle = "start" | "stop" | "restart";

/** All that the page needs to know to decide what it may do and what it shows. */
export type Phase =
  Sandbox["state"] | "loading" | "stopping" | "deleted" | "signed_out" | "offline";

interface SessionState {
  sandbox: Sandbox | null;
  link: SocketStatus;
  /** What this page asked for and is waiting on. */
  pending: Lifecycle | null;
  /** Why the last start failed. */
  problem: string | null;
  deleted: boolean;
}

const ASLEEP: Phase[] = ["stopped", "paused", "archived"];

/** The sandbox that this page shows: its record, kept fresh, and its lifecycle calls. */
export class Session extends Store<SessionState> {
  readonly id: string;
  readonly #options;
  #readsStarted = 0;
  #readShown = 0;
  #wasLive = false;

  constructor(id: string) {
    super({ sandbox: null, link: "connecting", pending: null, problem: null, deleted: false });
    this.id = id;
    this.#options = { params: { path: { sandbox_id: id } } };
    this.onLiveChange(() => {
      this.#wasLive = true;
    });
  }

  get phase(): Phase {
    const { sandbox, link, pending, deleted } = this.state;
    if (deleted) return "deleted";
    if (link === "closed") return "signed_out";
    if (link === "offline") return "offline";
    if (pending) return pending === "stop" ? "stopping" : "starting";
    return sandbox?.state ?? "loading";
  }

  /** Whether files and terminals are in reach. Nothing may call for them unless they are. */
  get live(): boolean {
    return this.phase === "running";
  }

  /** Whether the sandbox has been live since the page opened. */
  get wasLive(): boolean {
    return this.#wasLive;
  }

  /** Calls `listener` whenever `live` changes. Returns the function that stops this. */
  onLiveChange(listener: (live: boolean) => void): () => void {
    let last = this.live;
    return this.subscribe(() => {
      if (this.live === last) return;
      last = this.live;
      listener(last);
    });
  }

  setLink(link: SocketStatus): void {
    this.update({ link });
  }

  handle(event: FeedEvent): void {
    if (event.type === "connected" || ("id" in event && event.id === this.id)) void this.refresh();
  }

  async refresh(): Promise<void> {
    const read = ++this.#readsStarted;
    try {
      const sandbox = await body(api.GET("/api/v1/sandboxes/{sandbox_id}", this.#options));
      if (read < this.#readShown) return;
      this.#readShown = read;
      // Opening the page is the one thing that wakes a sandbox without a press of Start.
      const wake = !this.state.sandbox && ASLEEP.includes(sandbox.state);
      if (wake) void this.start();
      this.update(sandbox.state === "running" ? { sandbox, problem: null } : { sandbox });
    } catch (error) {
      if (read === this.#readsStarted) this.#readFailed(error);
    }
  }

  /** Starts the sandbox. A refusal stays in `state.problem`, beside the Start button. */
  async start(): Promise<void> {
    await this.change("start").catch((error) => this.update({ problem: messageOf(error) }));
  }

  async change(action: Lifecycle): Promise<void> {
    this.update({ pending: action, problem: null });
    try {
      await api.POST(`/api/v1/sandboxes/{sandbox_id}/${action}`, this.#options);
    } finally {
      // Read before `pending` ends, or the old state would show for a moment.
      await this.refresh();
      this.update({ pending: null });
    }
  }

  async rename(name: string): Promise<void> {
    const call = api.PATCH("/api/v1/sandboxes/{sandbox_id}", { ...this.#options, body: { name } });
    this.update({ sandbox: await body(call) });
  }

  async fork(): Promise<Sandbox> {
    const options = { ...this.#options, body: { count: 1 } };
    const { items } = await body(api.POST("/api/v1/sandboxes/{sandbox_id}/fork", options));
    return items[0] as Sandbox;
  }

  async delete(): Promise<void> {
    await api.DELETE("/api/v1/sandboxes/{sandbox_id}", this.#options);
    this.update({ deleted: true });
  }

  #readFailed(error: unknown): void {
    if (hasCode(error, "sandbox_not_found")) this.update({ deleted: true });
    else if (hasCode(error, "signed_out")) this.update({ link: "closed" });
    else window.setTimeout(() => void this.refresh(), RETRY_MS);
  }
}
