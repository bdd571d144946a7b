import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { baseName, displayPath, isWithin, parentOf } from "../files/paths";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useModel } from "../workbench/model";
import type { RunChoices, Runnable } from "./runner";

interface RunDialogProps {
  choices: RunChoices;
  /** What to start from if nothing is configured. */
  guess: Runnable | undefined;
  onClose(): void;
}

const MOST = 20;

export default function RunDialog({ choices, guess, onClose }: RunDialogProps) {
  const { runner } = useModel();
  const folder = parentOf(choices.settings_path);
  const [rows, setRows] = useState<(Partial<Runnable> & { key: number })[]>(() => {
    const configured = choices.items.filter(({ kind }) => kind === "configured");
    const first = configured.length > 0 ? configured : [guess ?? { name: "App" }];
    return first.map((row, key) => ({ ...row, key }));
  });
  const relative = (cwd = folder) => (isWithin(cwd, folder) ? cwd.slice(folder.length + 1) : cwd);

  const oneLine = (command: string) => command.trim().replace(/\s*\n\s*/g, "; ");

  function save(form: FormData) {
    const text = (name: string, index: number) => String(form.getAll(name)[index]).trim();
    return runner.configure(
      rows.map(({ command = "" }, index) => ({
        name: text("name", index),
        // The field has one line, so a command of several is kept unless it was changed.
        command: text("command", index) === oneLine(command) ? command : text("command", index),
        cwd: text("cwd", index) || null,
        port: Number(text("port", index)) || null,
      })),
    );
  }

  return (
    <FormDialog
      title="Configure Run"
      className="run-dialog"
      action="Save"
      onClose={onClose}
      onSubmit={save}
    >
      <p className="muted">
        {!guess && "Nothing here looks like a known kind of project. "}
        Run starts the first command, and its menu has the others. They are kept in{" "}
        <code>{displayPath(choices.settings_path)}</code>, so forks and collaborators get them.
      </p>
      {choices.problem && (
        <p className="banner error" role="alert">
          {choices.problem} Saving replaces {baseName(choices.settings_path)}.
        </p>
      )}
      {rows.map((row, index) => (
        <fieldset key={row.key} className="run-entry" aria-label={`Entry ${index + 1}`}>
          <Field
            label="Command"
            name="command"
            defaultValue={oneLine(row.command ?? "")}
            placeholder="python3 main.py"
            spellCheck={false}
            required
            data-autofocus={index === 0 || undefined}
          />
          <IconButton
            icon={Trash2}
            label={`Remove entry ${index + 1}`}
            onClick={() => setRows(rows.filter((other) => other !== row))}
          />
          <div className="run-entry-details">
            <Field label="Name" name="name" defaultValue={row.name} maxLength={100} required />
            <Field
              label="Folder"
              name="cwd"
              defaultValue={relative(row.cwd)}
              placeholder={displayPath(folder)}
            />
            <Field
              label="Port to preview"
              name="port"
              type="number"
              min={1}
              max={65_535}
              defaultValue={row.port ?? ""}
              placeholder="Any"
            />
          </div>
        </fieldset>
      ))}
      <div>
        <Button
          icon={Plus}
          disabled={rows.length >= MOST}
          onClick={() =>
            setRows([...rows, { key: Math.max(0, ...rows.map(({ key }) => key)) + 1 }])
          }
        >
          Add a command
        </Button>
      </div>
    </FormDialog>
  );
}
