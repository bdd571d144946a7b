import { type ReactNode, useId } from "react";

interface CardProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, about, actions, children }: CardProps) {
  const id = useId();
  return (
    <section className="panel class-card" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions && <div className="class-actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
