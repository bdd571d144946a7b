import { type Phase, Session } from "../../workbench/session";
import type { Fork } from "../fork";

/** A fork as the workbench's parts expect a sandbox. It never sleeps: it runs, and then is gone. */
export class ReaderSession extends Session {
  readonly #fork: Fork;

  constructor(fork: Fork) {
    super(fork.id);
    this.#fork = fork;
    if (fork.ended) this.update({ deleted: true });
    fork.onEnd(() => this.update({ deleted: true }));
  }

  override get phase(): Phase {
    return this.state.deleted ? "deleted" : "running";
  }

  override get canEdit(): boolean {
    return true;
  }

  override async refresh(): Promise<void> {
    await this.#fork.check().catch(() => {});
  }
}
