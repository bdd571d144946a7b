import { type ComponentProps, useId, useState } from "react";
import type { Template } from "../templates/api";
import { Field, SelectField } from "../ui/Field";
import { zoneName } from "./time";

/** A title or a name, as long as the server takes them. */
export function NameField(props: ComponentProps<typeof Field>) {
  return <Field name="name" required maxLength={120} pattern=".*\S.*" {...props} />;
}

export function Checkbox({ label, hint, ...input }: ComponentProps<typeof Field>) {
  const id = useId();
  return (
    <div className="class-checkbox">
      <label className="checkbox">
        <input type="checkbox" aria-describedby={hint && id} {...input} />
        {label}
      </label>
      {hint && (
        <p id={id} className="field-hint">
          {hint}
        </p>
      )}
    </div>
  );
}

export function ZoneField({ zone }: { zone: string }) {
  const zones = [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  return (
    <SelectField
      label="Time zone"
      name="time_zone"
      defaultValue={zone}
      hint="Everyone sees deadlines on this clock."
    >
      {zones.map((each) => (
        <option key={each} value={each}>
          {zoneName(each)}
        </option>
      ))}
    </SelectField>
  );
}

/** `name` is null if the template was deleted. It may be a colleague's, and so not in the list. */
export function TemplateField({ templates, name }: { templates: Template[]; name: string | null }) {
  const [chosen, setChosen] = useState(name ?? "");
  const usable = templates.filter(({ owner, version }) => !owner || version);
  const names = new Set([...usable.map((each) => each.name), name ?? ""]);
  const about = usable.find((each) => each.name === chosen)?.description;
  return (
    <SelectField
      label="Template"
      name="template"
      required
      value={chosen}
      onChange={(event) => setChosen(event.target.value)}
      hint={`New assignments start from it.${about ? ` ${about}.` : ""}`}
    >
      {[...names].map((each) => (
        <option key={each} value={each}>
          {each || "Deleted: choose another"}
        </option>
      ))}
    </SelectField>
  );
}
