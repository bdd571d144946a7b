import type { ReactNode } from "react";
import { Meter } from "../ui/Meter";

export const formatCount = (count: number) => count.toLocaleString("en");

interface ShareProps {
  label: string;
  used: number;
  limit: number | null;
  format?(amount: number): string;
}

/** An amount, and how much of its limit that is, if it has one. */
export function Share({ label, used, limit, format = formatCount }: ShareProps) {
  if (limit === null) return format(used);
  const text = `${format(used)} of ${format(limit)}`;
  return (
    <div className="admin-share">
      <span className="truncate">{text}</span>
      <Meter label={label} used={used} limit={limit} text={text} />
    </div>
  );
}

/** A second line that stands in, at phone width, for the columns that are left out. */
export function Narrow({ children }: { children: ReactNode }) {
  return <div className="admin-narrow">{children}</div>;
}
