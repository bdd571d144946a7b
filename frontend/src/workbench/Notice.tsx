import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export interface NoticeProps {
  icon: LucideIcon;
  title: ReactNode;
  detail?: string;
  tone?: "warning" | "error";
  /** What the user can do about it. */
  children?: ReactNode;
}

/** A strip along the edge of a panel, for a condition that lasts until it is dealt with. */
export function Notice({ icon: Icon, title, detail, tone, children }: NoticeProps) {
  return (
    <div className="notice" data-tone={tone} role={tone ? "alert" : "status"}>
      <Icon aria-hidden />
      <p>
        <strong>{title}</strong> {detail}
      </p>
      {children && <div className="notice-actions">{children}</div>}
    </div>
  );
}
