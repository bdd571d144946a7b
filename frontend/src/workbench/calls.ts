import { ApiError } from "../api/client";

/** Sent with file and terminal calls, so that one still on its way cannot undo a stop. */
export const NO_WAKE = { "Forkyard-Wake": "false" };

/** How long to wait before trying again what failed for a passing reason. */
export const RETRY_MS = 2000;

/** Whether the same call may succeed if it is simply made again. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof ApiError)) return true;
  return error.code === "sandbox_not_running" || [0, 502, 503, 504].includes(error.status);
}
