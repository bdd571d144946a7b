import { type LucideIcon, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";

/** A row of tabs. The arrow keys, Home and End move along it. */
export function TabList({ label, children }: { label: string; children: ReactNode }) {
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const tabs = [...event.currentTarget.querySelectorAll<HTMLElement>('[role="tab"]')];
    const current = tabs.indexOf(event.target as HTMLElement);
    const index = { ArrowRight: current + 1, ArrowLeft: current - 1, Home: 0, End: -1 }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    tabs.at(index % tabs.length)?.focus();
  }

  return (
    <div
      className="tabs"
      role="tablist"
      aria-label={label}
      onKeyDown={onKeyDown}
      onWheel={(event) => event.currentTarget.scrollBy(event.deltaY, 0)}
    >
      {children}
    </div>
  );
}

interface TabProps {
  icon: LucideIcon;
  name: string;
  /** Quieter text after the name. */
  note?: string;
  title?: string;
  active: boolean;
  /** What to point out about the tab; styles and screen readers both get it. */
  status?: string;
  onSelect(): void;
  onClose(): void;
}

export function Tab({
  icon: Icon,
  name,
  note,
  title,
  active,
  status,
  onSelect,
  onClose,
}: TabProps) {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (active) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [active]);

  return (
    <div ref={ref} className="tab" data-active={active} data-status={status}>
      <button
        type="button"
        role="tab"
        title={title}
        aria-selected={active}
        aria-description={status}
        aria-keyshortcuts="Delete"
        tabIndex={active ? 0 : -1}
        onClick={onSelect}
        onAuxClick={(event) => event.button === 1 && onClose()}
        onKeyDown={(event) => event.key === "Delete" && onClose()}
      >
        <Icon size={14} aria-hidden />
        <span className="tab-name truncate">{name}</span>
        {note && <span className="tab-note truncate">{note}</span>}
      </button>
      {/* For the mouse only: a tab list may hold nothing but tabs, and Delete does the same. */}
      <button
        type="button"
        className="tab-close"
        title={`Close ${name}`}
        aria-hidden
        tabIndex={-1}
        onMouseDown={(event) => event.preventDefault()}
        onClick={onClose}
      >
        <X size={14} />
      </button>
    </div>
  );
}
