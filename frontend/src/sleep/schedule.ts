import type { Schemas } from "../api/client";
import { isMicroVm } from "../runtimes/runtimes";

type Sandbox = Schemas["Sandbox"];

export interface Step {
  state: Schemas["SleepStep"]["state"] | "deleted";
  at: number;
}

const STOP_WARNING_MS = 2 * 60_000;
const DELETE_WARNING_MS = 5 * 60_000;

/** What happens to the sandbox if nothing uses it, soonest first. */
export function stepsAhead({ sleep_schedule, expires_at }: Sandbox): Step[] {
  const steps = sleep_schedule.map(({ state, at }) => ({ state, at: Date.parse(at) }));
  if (!expires_at) return steps;
  const end = Date.parse(expires_at);
  return [...steps.filter(({ at }) => at < end), { state: "deleted", at: end }];
}

/** The step to warn of: one that is near, and that ends processes or deletes files. */
export function looming(sandbox: Sandbox, now: number): Step | undefined {
  const steps = stepsAhead(sandbox);
  const last = steps.at(-1);
  if (last?.state === "deleted" && last.at - now <= DELETE_WARNING_MS) return last;
  const stop = steps.find(({ state }) => state === "stopped" || state === "archived");
  if (!stop || !hasProcesses(sandbox) || isMicroVm(sandbox)) return undefined;
  // With a short idle time, a fixed lead would keep the warning up while the user works.
  const lead = Math.min(STOP_WARNING_MS, (stop.at - Date.parse(sandbox.last_active_at)) / 2);
  return stop.at - now <= lead ? stop : undefined;
}

export function hasProcesses({ state }: Sandbox): boolean {
  return state === "running" || state === "paused";
}

/** Whether it has been idle for long enough that the server, not a person, stopped it. */
export function idledToAStop({ idle, last_active_at }: Sandbox, now: number): boolean {
  const afterS = Math.min(idle.stop_after_s ?? Infinity, idle.archive_after_s ?? Infinity);
  return now >= Date.parse(last_active_at) + afterS * 1000;
}
