import { type ComponentProps, useId } from "react";

interface Labelled {
  label: string;
  hint?: string;
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<"input">) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} autoComplete="off" aria-describedby={hint && `${id}-hint`} {...input} />
      <Hint id={id} hint={hint} />
    </div>
  );
}

export function SelectField({ label, hint, ...select }: Labelled & ComponentProps<"select">) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} aria-describedby={hint && `${id}-hint`} {...select} />
      <Hint id={id} hint={hint} />
    </div>
  );
}

export function TextAreaField({ label, hint, ...area }: Labelled & ComponentProps<"textarea">) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea id={id} autoComplete="off" aria-describedby={hint && `${id}-hint`} {...area} />
      <Hint id={id} hint={hint} />
    </div>
  );
}

function Hint({ id, hint }: { id: string; hint: string | undefined }) {
  if (!hint) return null;
  return (
    <p id={`${id}-hint`} className="field-hint">
      {hint}
    </p>
  );
}
