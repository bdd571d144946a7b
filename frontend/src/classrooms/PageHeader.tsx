import { type ReactNode, useEffect } from "react";

interface PageHeaderProps {
  /** The page above this one. */
  parent: { name: string; href: string };
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
}

export function PageHeader({ parent, title, about, actions }: PageHeaderProps) {
  useEffect(() => {
    document.title = `${title} · Forkyard`;
  }, [title]);

  return (
    <header className="class-header">
      <div className="class-title">
        <nav aria-label="Breadcrumb">
          <a href={parent.href}>{parent.name}</a>
        </nav>
        <h1>{title}</h1>
        {about}
      </div>
      {actions && <div className="class-actions">{actions}</div>}
    </header>
  );
}
