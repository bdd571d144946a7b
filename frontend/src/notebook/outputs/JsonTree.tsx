import { useState } from "react";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/plural";

const PAGE = 100;

interface JsonTreeProps {
  value: unknown;
  name?: string;
  /** How many levels start open. */
  depth: number;
}

export function JsonTree({ value, name, depth }: JsonTreeProps) {
  const [open, setOpen] = useState(depth > 0);
  const [shown, setShown] = useState(PAGE);
  const label = name !== undefined && <span className="json-name">{name}: </span>;
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) {
    return (
      <div className="json-leaf">
        {label}
        <span data-type={typeof value}>{JSON.stringify(value)}</span>
      </div>
    );
  }
  const size = Array.isArray(value)
    ? `[${plural(entries.length, "item")}]`
    : `{${plural(entries.length, "key")}}`;
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {label}
        <span className="muted">{size}</span>
      </summary>
      {open &&
        entries
          .slice(0, shown)
          .map(([key, item]) => <JsonTree key={key} name={key} value={item} depth={depth - 1} />)}
      {open && entries.length > shown && (
        <Button small variant="ghost" onClick={() => setShown(shown * 2)}>
          Show more
        </Button>
      )}
    </details>
  );
}
