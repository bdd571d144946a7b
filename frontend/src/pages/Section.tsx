import type { ReactNode } from "react";

interface SectionProps {
  title: string;
  level?: "h1" | "h2";
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, level: Heading = "h1", about, actions, children }: SectionProps) {
  return (
    <section className="section">
      <header>
        <div>
          <Heading>{title}</Heading>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions && <div className="section-actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
