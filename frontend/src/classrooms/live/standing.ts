import {
  Activity,
  CircleCheck,
  CircleDashed,
  Hand,
  Inbox,
  Moon,
  TriangleAlert,
} from "lucide-react";
import type { WorkSummary } from "../api";

/** In the order of the filters. A student has exactly one of these, and may have a hand up too. */
export const STANDINGS = {
  hand: { label: "Hand raised", icon: Hand },
  stuck: { label: "Stuck", icon: TriangleAlert },
  not_started: { label: "Not started", icon: CircleDashed },
  idle: { label: "Idle", icon: Moon },
  active: { label: "Active", icon: Activity },
  passing: { label: "Passing", icon: CircleCheck },
  submitted: { label: "Submitted", icon: Inbox },
};

export type Standing = keyof typeof STANDINGS;

export function standingOf({ status, submission }: WorkSummary): Standing {
  if (submission && status !== "stuck") return "submitted";
  return status === "starting" ? "active" : status;
}

export const isIn = (work: WorkSummary, standing: Standing) =>
  standing === "hand" ? work.hand_raised_at !== null : standingOf(work) === standing;

/** Why the student cannot work, if they cannot. */
export function problemOf({ sandbox, wake_problem }: WorkSummary): string | null {
  if (sandbox?.state === "running" || sandbox?.state === "starting") return null;
  return wake_problem ?? (sandbox?.state === "failed" ? "Their sandbox failed to start." : null);
}

/** "Stuck · 1/3 tests" */
export function describe(work: WorkSummary): string {
  const { sandbox, status, submission, passed, visible_tests } = work;
  const standing = standingOf(work);
  if (sandbox?.queue_position) return `Number ${sandbox.queue_position} in the queue`;
  if (status === "starting") return "Starting";
  const isLate = standing === "submitted" && submission?.is_late;
  const facts = [isLate ? "Submitted late" : STANDINGS[standing].label];
  if (work.is_being_woken && sandbox?.state !== "running") facts.push("waking");
  else if (problemOf(work)) facts.push("failed");
  else if (passed !== null) facts.push(`${passed}/${visible_tests} tests`);
  else if (status === "not_started" && sandbox?.state === "running") facts.push("ready");
  return facts.join(" · ");
}

export const describeVisitors = ({ visitors }: WorkSummary) =>
  visitors
    .map(({ name, mode, is_me }) => {
      if (mode === "watch") return is_me ? "You are watching" : `${name} is watching`;
      return is_me ? "You have joined" : `${name} has joined`;
    })
    .join(". ");
