import { api, body, type Schemas } from "../api/client";
import { NO_WAKE } from "../workbench/calls";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";

export type Holder = Schemas["MemoryHolder"];

interface MemoryState {
  /** Null until the sandbox has been asked. */
  report: Schemas["Memory"] | null;
  /** A kill that the user has yet to dismiss, and its victim if that can be told. */
  kill: { victim?: Holder } | null;
}

/** The kernel kills the largest process, so one this much of the limit that vanished was it. */
const LIKELY_SHARE = 0.3;

/** Watches for processes that are killed at the sandbox's memory limit, whatever started them. */
export class Memory extends Store<MemoryState> {
  readonly #session: Session;

  constructor(session: Session) {
    super({ report: null, kill: null });
    this.#session = session;
  }

  async reload(): Promise<void> {
    const { id, state } = this.#session;
    const options = { params: { path: { sandbox_id: id } }, headers: NO_WAKE };
    const report = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/memory", options));
    const before = this.state.report;
    this.update({ report });
    if (!before || report.oom_kills <= before.oom_kills) return;
    const large = LIKELY_SHARE * (state.sandbox?.memory_mb ?? 0) * 2 ** 20;
    const victim = before.largest.find(
      ({ pid, bytes }) => bytes > large && !report.largest.some((now) => now.pid === pid),
    );
    this.update({ kill: { victim } });
  }

  dismiss(): void {
    this.update({ kill: null });
  }
}
