import { type ReactNode, useState } from "react";
import { constraints, objectIn, type Parameter, type Schema, typeName } from "./openapi";
import { Prose } from "./Prose";

/** In an answer every field is present, so `input` is what shows the required ones. */
export function Fields({ schema, input }: { schema: Schema; input?: boolean }) {
  const { properties = {}, required = [] } = objectIn(schema) ?? {};
  return (
    <dl className="fields">
      {Object.entries(properties).map(([name, field]) => (
        <FieldRow
          key={name}
          name={name}
          schema={field}
          required={input && required.includes(name)}
        />
      ))}
    </dl>
  );
}

export function Parameters({ parameters }: { parameters: Parameter[] }) {
  return (
    <dl className="fields">
      {parameters.map(({ name, in: place, required, description, schema }) => (
        <FieldRow
          key={name}
          name={name}
          place={place}
          required={required}
          schema={{ description, ...schema }}
        />
      ))}
    </dl>
  );
}

interface FieldRowProps {
  name: string;
  schema: Schema;
  required?: boolean;
  place?: string;
}

function FieldRow({ name, schema, required, place }: FieldRowProps) {
  return (
    <div>
      <dt>
        <code>{name}</code>
        <span>{typeName(schema)}</span>
        {place && <span className="tag">{place}</span>}
        {required && <span className="required">required</span>}
      </dt>
      <dd>
        <Prose text={[schema.description, ...constraints(schema)].join(" ")} />
        {objectIn(schema) && (
          <Disclosure summary={`Fields of ${name}`}>
            <Fields schema={schema} />
          </Disclosure>
        )}
      </dd>
    </div>
  );
}

/** Draws its content only while open, since a schema may contain itself. */
export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
