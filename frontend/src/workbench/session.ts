import { api, body, hasCode, messageOf, type Schemas } from "../api/client";
import type { SocketStatus } from "../events/socket";
import type { FeedEvent } from "../events/useEvents";
import { idledToAStop, stepsAhead } from "../sleep/schedule";
import { serverNow } from "./clock";
import { Store } from "./store";

export type Sandbox = Schemas["Sandbox"];
export type Lifecycle = "start" | "pause" | "stop" | "restart" | "archive";

/** All that the page needs to know to decide what it may do and what it shows. */
export type Phase = Sandbox["state"] | Passing | Gone | "loading" | "waiting" | "offline";
type Gone = "deleted" | "revoked" | "signed_out";
type Passing = "starting" | "pausing" | "stopping" | "archiving" | "restoring";

interface SessionState {
  sandbox: Sandbox | null;
  link: SocketStatus;
  /** What this page asked for and is waiting on. */
  pending: Passing | null;
  /** The wake that a use of the page set off. */
  waking: Promise<void> | null;
  /** Why the last start failed. */
  problem: string | null;
  deleted: boolean;
  /** Whether somebody else's sandbox is no longer open to this user. It may be again. */
  revoked: boolean;
}

const ASLEEP: Phase[] = ["stopped", "paused", "archived"];
const ON_THE_WAY: Phase[] = ["starting", "waiting"];
const PASSING: Record<Lifecycle, Passing> = {
  start: "starting",
  restart: "starting",
  pause: "pausing",
  stop: "stopping",
  archive: "archiving",
};
/** This close to a pause, a keystroke could arrive as the sandbox freezes. */
const BRINK_MS = 2000;

/** The sandbox that this page shows: its record, kept fresh, and its lifecycle calls. */
export class Session extends Store<SessionState> {
  readonly id: string;
  readonly #options;
  #readsStarted = 0;
  #readShown = 0;
  #wasLive = false;
  #opened = false;
  #gaps = 0;

  constructor(id: string) {
    super({
      sandbox: null,
      link: "connecting",
      pending: null,
      waking: null,
      problem: null,
      deleted: false,
      revoked: false,
    });
    this.id = id;
    this.#options = { params: { path: { sandbox_id: id } } };
    this.onLiveChange((live) => {
      this.#wasLive = true;
      if (!live) this.#gaps++;
    });
  }

  get phase(): Phase {
    const { sandbox, link, pending, deleted, revoked } = this.state;
    if (deleted) return "deleted";
    if (revoked) return "revoked";
    if (link === "closed") return "signed_out";
    if (link === "offline") return "offline";
    if (sandbox?.queue_position && pending !== "stopping") return "waiting";
    if (pending) return pending;
    if (sandbox?.state === "stopped" && sandbox.progress?.doing === "archiving") return "archiving";
    return sandbox?.state ?? "loading";
  }

  /** Whether this user may change files and run things. False until the record has loaded. */
  get canEdit(): boolean {
    return this.isOwner || (this.state.sandbox?.role === "editor" && !this.state.revoked);
  }

  get canFork(): boolean {
    return this.state.sandbox?.can_fork ?? false;
  }

  get canUndo(): boolean {
    return this.state.sandbox?.can_undo ?? false;
  }

  get isOwner(): boolean {
    return this.state.sandbox?.role === "owner";
  }

  /** Whether files and terminals are in reach. Nothing may call for them unless they are. */
  get live(): boolean {
    return this.phase === "running";
  }

  /** Whether any use wakes it. One that was stopped on purpose waits for a press of Start. */
  get dozing(): boolean {
    const { sandbox } = this.state;
    if (!sandbox || sandbox.problem) return false;
    const { phase } = this;
    const stopped = phase === "stopped" || phase === "archiving" || phase === "archived";
    return phase === "paused" || (stopped && idledToAStop(sandbox, serverNow()));
  }

  /** Whether files and terminals are in reach, or will be after `use`. */
  get usable(): boolean {
    return this.live || this.dozing;
  }

  /** Goes up whenever the disk may have been swapped for a checkpoint's. */
  get gaps(): number {
    return this.#gaps;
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
    if (event.type === "sandbox.restored" && event.id === this.id) this.#gaps++;
    if (event.type === "sandbox.deleted" && event.id === this.id) this.update({ deleted: true });
    const isOurs = "id" in event && event.id === this.id;
    if (isOurs || event.type === "connected" || event.type === "access.changed")
      void this.refresh();
  }

  async refresh(): Promise<void> {
    const read = ++this.#readsStarted;
    try {
      const sandbox = await body(api.GET("/api/v1/sandboxes/{sandbox_id}", this.#options));
      if (read < this.#readShown) return;
      this.#readShown = read;
      const revoked = sandbox.role === "fork";
      // Opening the page is a use, but not while it is a tab that the browser loaded unseen.
      if (!this.#opened && !document.hidden && !revoked) {
        this.#opened = true;
        // Starting from a backup may cost work, so that takes a press of Start.
        const isStranded = sandbox.problem?.code === "host_lost";
        if (ASLEEP.includes(sandbox.state) && !isStranded) void this.start();
      }
      this.update({ sandbox, revoked, ...(sandbox.state === "running" && { problem: null }) });
    } catch (error) {
      if (read === this.#readsStarted) this.#readFailed(error);
    }
  }

  /** Starts the sandbox. A refusal stays in `state.problem`, beside the Start button. */
  async start(): Promise<void> {
    await this.change("start").catch((error) => this.update({ problem: messageOf(error) }));
    await this.#arrival();
  }

  /**
   * Call this when the user does something that needs the sandbox. Returns the wake to wait for,
   * which never rejects, or null if there is none.
   */
  use(): Promise<void> | null {
    if (this.state.waking || !(this.dozing || this.#onTheBrink)) return this.state.waking;
    const wake = this.live || this.phase === "paused" ? this.keepAwake() : this.start();
    const waking = wake
      .catch((error) => this.update({ problem: messageOf(error) }))
      .finally(() => this.update({ waking: null }));
    this.update({ waking });
    return waking;
  }

  /** Starts the idle times afresh, and resumes a pause, with no passing phase on screen. */
  async keepAwake(): Promise<void> {
    await api.POST("/api/v1/sandboxes/{sandbox_id}/start", this.#options);
    await this.refresh();
  }

  async change(action: Lifecycle): Promise<void> {
    // These can take minutes. The record shows their progress and how they ended.
    const slow = action === "archive" || (action === "start" && this.phase !== "paused");
    const params = { ...this.#options.params, query: { wait: !slow } };
    await this.#during(
      PASSING[action],
      api.POST(`/api/v1/sandboxes/{sandbox_id}/${action}`, { params }),
    );
  }

  async restore(checkpoint: string): Promise<void> {
    const options = { ...this.#options, body: { checkpoint } };
    await this.#during("restoring", api.POST("/api/v1/sandboxes/{sandbox_id}/restore", options));
  }

  /** Whether a checkpoint was restored after `time`, by anybody, with this page open or not. */
  async wasRestoredSince(time: number): Promise<boolean> {
    let cursor: string | undefined;
    do {
      const params = { ...this.#options.params, query: { cursor } };
      const page = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/audit", { params }));
      for (const { at, action } of page.items) {
        if (Date.parse(at) < time) return false;
        if (action === "sandbox.restored" || action === "sandbox.recovered") return true;
      }
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
    return false;
  }

  async edit(changes: Schemas["SandboxChanges"]): Promise<void> {
    await api.PATCH("/api/v1/sandboxes/{sandbox_id}", { ...this.#options, body: changes });
    await this.refresh();
  }

  /** Forks the present, or a checkpoint. */
  async fork(checkpoint?: string): Promise<Sandbox> {
    // The fork's own page shows its start, which on a full host can be a long wait.
    const params = { ...this.#options.params, query: { wait: false } };
    const options = { params, body: { count: 1, checkpoint } };
    const { items } = await body(api.POST("/api/v1/sandboxes/{sandbox_id}/fork", options));
    return items[0] as Sandbox;
  }

  async delete(): Promise<void> {
    await api.DELETE("/api/v1/sandboxes/{sandbox_id}", this.#options);
    this.update({ deleted: true });
  }

  get #onTheBrink(): boolean {
    const next = this.live && this.state.sandbox && stepsAhead(this.state.sandbox)[0];
    return !!next && next.state !== "deleted" && next.at - serverNow() < BRINK_MS;
  }

  async #during(pending: Passing, call: Promise<unknown>): Promise<void> {
    this.update({ pending, problem: null });
    try {
      await call;
    } finally {
      // Read before `pending` ends, or the old state would show for a moment.
      await this.refresh();
      this.update({ pending: null });
    }
  }

  /** Resolves once a start has ended, well or not. */
  #arrival(): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        if (ON_THE_WAY.includes(this.phase)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = this.subscribe(check);
      check();
    });
  }

  /** Any other failure is made good by the page's next poll. */
  #readFailed(error: unknown): void {
    const { sandbox } = this.state;
    if (hasCode(error, "signed_out")) this.update({ link: "closed" });
    if (!hasCode(error, "sandbox_not_found")) return;
    // To a guest, forbidden and missing look the same. Only an event tells of a deletion.
    if (!sandbox?.owner) this.update({ deleted: true });
    else this.update({ revoked: true, sandbox: { ...sandbox, can_fork: false } });
  }
}
