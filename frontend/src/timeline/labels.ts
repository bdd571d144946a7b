import type { Checkpoint } from "./api";

const UNNAMED: Record<Checkpoint["kind"], string> = {
  named: "Checkpoint",
  automatic: "Automatic",
  before_restore: "Before a restore",
};
const time = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const titleOf = ({ name, kind }: Checkpoint) => name ?? UNNAMED[kind];

export const timeOf = ({ created_at }: Checkpoint) => time.format(new Date(created_at));

export function dayOf({ created_at }: Checkpoint): string {
  const taken = day.format(new Date(created_at));
  const date = new Date();
  if (taken === day.format(date)) return "Today";
  date.setDate(date.getDate() - 1);
  return taken === day.format(date) ? "Yesterday" : taken;
}

/** For use in a sentence: its name in quotes, or else its time. */
export function mention(checkpoint: Checkpoint): string {
  if (checkpoint.name) return `“${checkpoint.name}”`;
  const taken = dayOf(checkpoint);
  return `the ${timeOf(checkpoint)} checkpoint${taken === "Today" ? "" : ` (${taken})`}`;
}
