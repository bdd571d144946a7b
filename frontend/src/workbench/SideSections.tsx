import type { ReactNode } from "react";
import { useArea } from "./focus";
import "./sections.css";

interface Titled {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** A side panel whose content scrolls as one. */
export function SideSections({ title, actions, children }: Titled) {
  useArea("files");
  return (
    <section className="panel side-panel" aria-label={title} data-area="files" tabIndex={-1}>
      <div className="panel-bar">
        <h2 className="panel-title">{title}</h2>
        {actions}
      </div>
      <div className="side-sections">{children}</div>
    </section>
  );
}

export function SideSection({ title, actions, children }: Titled) {
  return (
    <section className="side-section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {actions}
      </header>
      {children}
    </section>
  );
}

interface RowTextProps {
  /** Colours the dot. The text must say the same. */
  tone: "good" | "warning" | "bad" | "off";
  name: ReactNode;
  detail: string;
  tag?: ReactNode;
}

/** The two lines of a `.side-row`. */
export function RowText({ tone, name, detail, tag }: RowTextProps) {
  return (
    <span className="row-text" data-tone={tone}>
      <span className="row-name">
        <span className="truncate">{name}</span> {tag}
      </span>{" "}
      <span className="row-detail" title={detail}>
        {detail}
      </span>
    </span>
  );
}
