import { messageOf } from "../api/client";
import type { FeedEvent } from "../events/useEvents";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";
import { type Checkpoint, listCheckpoints } from "./api";

export interface DiffTarget {
  checkpoint: Checkpoint;
  path: string;
}

interface TimelineState {
  /** Newest first. Null until the side panel has shown them. */
  checkpoints: Checkpoint[] | null;
  error: string | null;
  /** The one whose changes are listed. */
  chosen: Checkpoint | null;
  /** The diff in the editor area. */
  diff: DiffTarget | null;
  /** Goes up whenever the diff's tab should come to the front. */
  diffsShown: number;
  /** The last restore made here, and the checkpoint that undoes it. */
  restored: { checkpoint: Checkpoint; undo: Checkpoint } | null;
  /** Goes up when the changes and the diff on show should be read again. */
  revision: number;
}

/** The sandbox's checkpoints, and which of them the user is looking at. */
export class Timeline extends Store<TimelineState> {
  readonly #session: Session;
  #readsStarted = 0;
  #readShown = 0;

  constructor(session: Session) {
    super({
      checkpoints: null,
      error: null,
      chosen: null,
      diff: null,
      diffsShown: 0,
      restored: null,
      revision: 0,
    });
    this.#session = session;
  }

  handle(event: FeedEvent): void {
    const isOurs = "id" in event && event.id === this.#session.id;
    if (isOurs && event.type === "sandbox.restored") this.compareAgain();
    const stale = event.type === "connected" || (isOurs && event.type === "checkpoints.changed");
    if (stale && this.state.checkpoints) void this.reload();
  }

  async reload(): Promise<void> {
    const read = ++this.#readsStarted;
    try {
      const checkpoints = await listCheckpoints(this.#session.id);
      if (read < this.#readShown) return;
      this.#readShown = read;
      const { chosen, diff, restored } = this.state;
      const current = (old?: Checkpoint | null) => checkpoints.find(({ id }) => id === old?.id);
      const compared = current(diff?.checkpoint);
      this.update({
        checkpoints,
        error: null,
        chosen: current(chosen) ?? null,
        diff: diff && compared ? { ...diff, checkpoint: compared } : null,
        restored: current(restored?.undo) ? restored : null,
      });
    } catch (error) {
      if (read === this.#readsStarted) this.update({ error: messageOf(error) });
    }
  }

  choose(chosen: Checkpoint | null): void {
    this.update({ chosen });
  }

  showDiff(diff: DiffTarget | null): void {
    this.update({ diff, diffsShown: this.state.diffsShown + 1 });
  }

  compareAgain(): void {
    this.update({ revision: this.state.revision + 1 });
  }

  async restore(checkpoint: Checkpoint): Promise<void> {
    this.update({ restored: null, chosen: null, diff: null });
    await this.#session.restore(checkpoint.id);
    await this.reload();
    const undo = this.state.checkpoints?.find(({ kind }) => kind === "before_restore");
    if (undo) this.update({ restored: { checkpoint, undo } });
  }

  forgetRestore(): void {
    this.update({ restored: null });
  }
}
