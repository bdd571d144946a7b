import type { ComponentProps } from "react";

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** "Mon, Mar 2, 5:00 PM" on the clock of `zone`, which is named if the reader's differs. */
export function formatTime(at: string, zone: string): string {
  const here = clockValue(at, browserZone());
  const there = clockValue(at, zone);
  const isThisYear = there.startsWith(String(new Date().getFullYear()));
  return new Intl.DateTimeFormat(undefined, {
    timeZone: zone,
    weekday: "short",
    year: isThisYear ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: here === there ? undefined : "short",
  }).format(new Date(at));
}

export function ClassTime({ at, zone }: { at: string; zone: string }) {
  return <time dateTime={at}>{formatTime(at, zone)}</time>;
}

/** "2026-03-02T17:00" on the clock of `zone`, or "" for no time. The API takes it as it is. */
export function clockValue(at: string | null | undefined, zone: string): string {
  if (!at) return "";
  // Swedish dates are written as ISO 8601 has them.
  return new Date(at).toLocaleString("sv-SE", { timeZone: zone }).replace(" ", "T").slice(0, 16);
}

/** "America/New York" */
export const zoneName = (zone: string) => zone.replaceAll("_", " ");

interface TimeInputProps extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  /** As `clockValue` gives it. */
  value: string;
  onChange(value: string): void;
}

/** A date and time on the classroom's clock. Send its value with no offset. */
export function TimeInput({ onChange, ...rest }: TimeInputProps) {
  return (
    <input
      className="input"
      type="datetime-local"
      min="2000-01-01T00:00"
      max="2999-12-31T23:59"
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}
