import { useSyncExternalStore } from "react";

const MINUTE_MS = 60_000;
const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 365 * 24 * 60],
  ["month", 30 * 24 * 60],
  ["day", 24 * 60],
  ["hour", 60],
  ["minute", 1],
];
const relative = new Intl.RelativeTimeFormat("en");
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function describe(time: Date): string {
  const minutes = (time.getTime() - Date.now()) / MINUTE_MS;
  const unit = UNITS.find(([, length]) => Math.abs(minutes) >= length);
  return unit ? relative.format(Math.round(minutes / unit[1]), unit[0]) : "just now";
}

function twiceAMinute(listener: () => void): () => void {
  const timer = setInterval(listener, MINUTE_MS / 2);
  return () => clearInterval(timer);
}

/** "5 minutes ago" or "in 2 days", kept up to date. */
export function RelativeTime({ at }: { at: string }) {
  const time = new Date(at);
  return (
    <time dateTime={at} title={exact.format(time)}>
      {useSyncExternalStore(twiceAMinute, () => describe(time))}
    </time>
  );
}

export function useIsPast(at: string): boolean {
  return useSyncExternalStore(twiceAMinute, () => new Date(at).getTime() <= Date.now());
}
