import type { ReactNode } from "react";

interface SectionProps {
  title: string;
  /** `h2` for a section below the page's first. */
  heading?: "h1" | "h2";
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({
  title,
  heading: Heading = "h1",
  about,
  actions,
  children,
}: SectionProps) {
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
