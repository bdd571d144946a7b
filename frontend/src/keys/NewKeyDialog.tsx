import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import type { Load } from "../api/useLoad";
import { FormDialog } from "../ui/Dialog";
import { Field, SelectField } from "../ui/Field";

const DAY_S = 86_400;
const LIFETIMES: [string, number][] = [
  ["In 1 hour", 3600],
  ["In 1 day", DAY_S],
  ["In 7 days", 7 * DAY_S],
  ["In 30 days", 30 * DAY_S],
  ["In 90 days", 90 * DAY_S],
  ["In 1 year", 365 * DAY_S],
];

type Sandbox = Schemas["Sandbox"];

interface NewKeyDialogProps {
  sandboxes: Load<Sandbox[]>;
  onCreated(secret: string): void;
  onClose(): void;
}

export function NewKeyDialog({ sandboxes, onCreated, onClose }: NewKeyDialogProps) {
  const [readOnly, setReadOnly] = useState(false);
  const [sandbox, setSandbox] = useState("");
  const choices = sandboxes.data ?? [];

  async function create(form: FormData) {
    const wanted = {
      name: String(form.get("name")),
      expires_in_s: Number(form.get("lifetime")) || null,
      read_only: readOnly,
      sandbox: sandbox || null,
    };
    onCreated((await body(api.POST("/api/v1/keys", { body: wanted }))).secret);
  }

  return (
    <FormDialog title="New API key" action="Create key" onSubmit={create} onClose={onClose}>
      <Field
        label="Name"
        name="name"
        hint="Say where it will be used, such as laptop or CI."
        maxLength={80}
        required
      />
      <SelectField label="Expires" name="lifetime">
        <option value="">Never</option>
        {LIFETIMES.map(([label, seconds]) => (
          <option key={seconds} value={seconds}>
            {label}
          </option>
        ))}
      </SelectField>
      <SelectField
        label="Sandbox"
        value={sandbox}
        onChange={({ target }) => setSandbox(target.value)}
        {...(sandboxes.error ? { hint: "Your sandboxes could not be loaded." } : {})}
      >
        <option value="">All of them</option>
        {choices.map((each) => (
          <option key={each.id} value={each.id}>
            {labelOf(each, choices)}
          </option>
        ))}
      </SelectField>
      <SelectField
        label="Access"
        value={readOnly ? "read" : "write"}
        onChange={({ target }) => setReadOnly(target.value === "read")}
        hint={powers(
          readOnly,
          choices.find(({ id }) => id === sandbox),
        )}
      >
        <option value="write">Read and write</option>
        <option value="read">Read-only</option>
      </SelectField>
    </FormDialog>
  );
}

/** Names need not be unique. */
function labelOf({ id, name, owner }: Sandbox, all: Sandbox[]): string {
  const hasTwin = all.some((other) => other.id !== id && other.name === name);
  return `${name}${owner ? `, from ${owner}` : ""}${hasTwin ? ` (${id})` : ""}`;
}

function powers(readOnly: boolean, sandbox: Sandbox | undefined): string {
  if (readOnly)
    return "It can read project files, terminals and logs. It runs and changes nothing.";
  if (!sandbox) return "It can do all that you can, including making other keys.";
  return sandbox.role === "owner"
    ? "It can use, restore and delete this sandbox, but not fork or share it."
    : `It can do what you can as this sandbox's ${sandbox.role}, except fork it.`;
}
