import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { Field, SelectField } from "../ui/Field";
import { createAndOpen, readLimits } from "./sandboxes";
import { formatMegabytes } from "./size";

export interface Choices {
  templates: Schemas["Template"][];
  limits: Schemas["Limits"];
}

type Resource = keyof Schemas["Size"];

const DEFAULT_TEMPLATE = "base";
const STEPS: Record<Resource, number[]> = {
  cpus: [0.5, 1, 2, 4, 8, 16, 32, 64],
  memory_mb: [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128].map((gigabytes) => gigabytes * 1024),
  disk_mb: [1, 2, 5, 10, 20, 50, 100, 200, 500].map((gigabytes) => gigabytes * 1024),
};

export async function loadChoices(): Promise<Choices> {
  const [templates, limits] = await Promise.all([body(api.GET("/api/v1/templates")), readLimits()]);
  return { templates: templates.items, limits };
}

export function OptionsDialog({ choices, onClose }: { choices: Choices; onClose(): void }) {
  const { templates, limits } = choices;
  const [template, setTemplate] = useState(DEFAULT_TEMPLATE);

  const create = (form: FormData) =>
    createAndOpen({
      name: String(form.get("name")).trim() || undefined,
      template,
      cpus: Number(form.get("cpus")),
      memory_mb: Number(form.get("memory_mb")),
      disk_mb: Number(form.get("disk_mb")),
    });

  const sizeField = (label: string, resource: Resource, format: (amount: number) => string) => (
    <SelectField label={label} name={resource} defaultValue={limits.defaults[resource]}>
      {amountsOf(resource, limits).map((amount) => (
        <option key={amount} value={amount}>
          {format(amount)}
        </option>
      ))}
    </SelectField>
  );

  return (
    <FormDialog title="New sandbox" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name" name="name" placeholder="Made up if you leave it empty" />
      <SelectField
        label="Template"
        value={template}
        hint={templates.find(({ name }) => name === template)?.description}
        onChange={(event) => setTemplate(event.target.value)}
      >
        {templates.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </SelectField>
      <div className="size-fields">
        {sizeField("CPUs", "cpus", String)}
        {sizeField("Memory", "memory_mb", formatMegabytes)}
        {sizeField("Disk", "disk_mb", formatMegabytes)}
      </div>
    </FormDialog>
  );
}

/** The round amounts that this server allows, and its default. */
function amountsOf(resource: Resource, { min, max, defaults }: Schemas["Limits"]): number[] {
  const allowed = STEPS[resource].filter((step) => min[resource] <= step && step <= max[resource]);
  return [...new Set([...allowed, defaults[resource]])].sort((a, b) => a - b);
}
