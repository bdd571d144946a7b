import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  /** Why there is nothing here, and what to do. */
  children?: ReactNode;
  actions?: ReactNode;
}

/** Stands in for content that is absent, or that failed to load. */
export function EmptyState({ icon: Icon, title, children, actions }: EmptyStateProps) {
  return (
    <div className="empty-state">
      <span className="empty-state-icon">
        <Icon size={20} aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <div className="muted">{children}</div>}
      {actions && <div className="empty-state-actions">{actions}</div>}
    </div>
  );
}
