import { plural } from "../ui/plural";

export const MINUTE_S = 60;
export const HOUR_S = 60 * MINUTE_S;
export const DAY_S = 24 * HOUR_S;

const UNITS: [name: string, short: string, seconds: number][] = [
  ["day", "d", DAY_S],
  ["hour", "h", HOUR_S],
  ["minute", "min", MINUTE_S],
];

/** In the largest unit that measures it exactly: "90 minutes", "2 days". */
export function exactDuration(seconds: number): string {
  const [name, , length] = UNITS.find((unit) => seconds % unit[2] === 0) ?? ["second", "s", 1];
  return plural(seconds / length, name);
}

/** Never more than is left: "2 days", "47 hours", "40 seconds". */
export function timeLeft(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds / 1000);
  const [name, , length] = UNITS.find((unit) => seconds >= 2 * unit[2]) ?? ["second", "s", 1];
  return plural(Math.floor(seconds / length), name);
}

/** Rounded, for a status line: "40 s", "9 min", "3 h". */
export function roughDuration(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds / 1000);
  const [, short, length] = UNITS.find((unit) => seconds >= unit[2]) ?? ["second", "s", 1];
  return `${Math.round(seconds / length)} ${short}`;
}

/** "1:05". */
export function countdown(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  return `${Math.floor(seconds / MINUTE_S)}:${String(seconds % MINUTE_S).padStart(2, "0")}`;
}
