import { api, body } from "../../api/client";
import { type Load, useLoad } from "../../api/useLoad";
import { attempt, toast } from "../../ui/toasts";
import { usePolling } from "../../ui/usePolling";
import { openWaitingTab } from "../../ui/waitingTab";
import { type Assignment, inAssignment, useClassroomEvents, type WorkSummary } from "../api";

const WHILE_WAITING_MS = 2_000;
const OTHERWISE_MS = 10_000;

export const inWork = (id: string) => ({ params: { path: { work_id: id } } });

/** Every student's work, kept up to date. Reading it wakes nobody. */
export function useClassWork({ id, classroom_id }: Assignment): Load<WorkSummary[]> {
  const load = useLoad(async () => {
    const all = api.GET("/api/v1/assignments/{assignment_id}/work", inAssignment(id));
    return (await body(all)).items;
  });
  useClassroomEvents(classroom_id, load.reload);

  // No event tells of typing, of its absence, or of a student's sandbox changing state.
  const isWaiting = load.data?.some((work) => work.is_being_woken || work.status === "starting");
  usePolling(load.reload, isWaiting ? WHILE_WAITING_MS : OTHERWISE_MS);
  return load;
}

/** Opens in a new tab the sandbox whose id `find` gives. Call it from a click. */
export async function openSandbox(what: string, find: () => Promise<string>): Promise<void> {
  const tab = openWaitingTab(`Opening ${what}…`);
  const id = await attempt(`Could not open ${what}`, find);
  if (!id) return tab?.close();
  const href = `${location.origin}/s/${id}`;
  if (tab) tab.location.replace(href);
  else toast("The browser blocked a new tab", { action: { label: "Open", href, newTab: true } });
}

export function visit(work: WorkSummary, mode: "watch" | "join"): Promise<void> {
  return openSandbox(`${work.name}'s sandbox`, async () => {
    const call = api.PUT("/api/v1/work/{work_id}/visit", { ...inWork(work.id), body: { mode } });
    return (await body(call)).sandbox?.id ?? "";
  });
}

export const leave = (work: WorkSummary) =>
  attempt(`Could not leave ${work.name}'s sandbox`, () =>
    api.DELETE("/api/v1/work/{work_id}/visit", inWork(work.id)),
  );

export const lowerHand = (work: WorkSummary) =>
  attempt(`Could not lower ${work.name}'s hand`, () =>
    api.DELETE("/api/v1/work/{work_id}/hand", inWork(work.id)),
  );
