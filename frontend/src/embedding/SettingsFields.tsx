import { type ChangeEvent, useEffect, useState } from "react";
import { Field, SelectField } from "../ui/Field";
import type { Embed } from "./api";
import { linesProblem, previewUrl, type Settings } from "./settings";

const TYPING_PAUSE_MS = 400;
const VIEWS: Record<Embed["view"], string> = {
  editor: "Editor",
  terminal: "Terminal",
  preview: "Preview",
  notebook: "Notebook",
  desktop: "Desktop",
};
const THEMES: Record<Embed["theme"], string> = { auto: "Reader’s", light: "Light", dark: "Dark" };

interface FieldsProps {
  settings: Settings;
  onChange(settings: Settings): void;
}

function binder({ settings, onChange }: FieldsProps) {
  return (name: keyof Settings) => ({
    value: settings[name],
    spellCheck: false,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) =>
      onChange({ ...settings, [name]: target.value }),
  });
}

function choices(labels: Record<string, string>) {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

export function FramePreview({ embedId, settings }: { embedId: string; settings: Settings }) {
  const wanted = previewUrl(embedId, settings);
  const [url, setUrl] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setUrl(wanted), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  // A new frame each time, since a changed `src` would add to the browser's history.
  return <iframe key={url} className="embed-preview" title="What readers see" src={url} />;
}

export function OptionFields(props: FieldsProps & { files: string[] }) {
  const { settings, files, onChange } = props;
  const bind = binder(props);
  return (
    <div className="embed-fields embed-options">
      <SelectField
        label="File"
        // Or else the frame would have the focus, and would keep Escape for itself.
        data-autofocus
        value={settings.file}
        onChange={({ target }) => onChange({ ...settings, file: target.value, lines: "" })}
      >
        <option value="">Automatic</option>
        {files.map((file) => (
          <option key={file} value={file}>
            {file}
          </option>
        ))}
      </SelectField>
      <Field
        label="Lines"
        placeholder="7-12"
        ref={(input) => input?.setCustomValidity(linesProblem(settings.lines))}
        aria-invalid={linesProblem(settings.lines) !== ""}
        {...bind("lines")}
      />
      <SelectField label="View" {...bind("view")}>
        {choices(VIEWS)}
      </SelectField>
      <SelectField label="Theme" {...bind("theme")}>
        {choices(THEMES)}
      </SelectField>
      <Field label="Command" placeholder="Automatic" maxLength={4096} {...bind("command")} />
      <Field
        label="Port"
        type="number"
        min={1}
        max={65_535}
        placeholder="First"
        {...bind("port")}
      />
      <Field label="Path" maxLength={2048} {...bind("path")} />
    </div>
  );
}

export function LimitFields(props: FieldsProps) {
  const bind = binder(props);
  return (
    <div className="embed-fields embed-limits">
      <Field label="Name" required maxLength={80} {...bind("name")} />
      <Field
        label="Allowed sites"
        hint="As in https://*.example.org, with spaces between. * is any."
        placeholder="None"
        {...bind("origins")}
      />
      <Field
        label="Forks at once"
        type="number"
        required
        min={1}
        max={10_000}
        {...bind("max_forks")}
      />
      <Field
        label="Forks a day"
        type="number"
        required
        min={1}
        max={1_000_000}
        {...bind("daily_forks")}
      />
    </div>
  );
}
