import { api, body, type Schemas } from "../api/client";
import { Gallery } from "../templates/Gallery";
import { FormDialog } from "../ui/Dialog";
import { Field, SelectField } from "../ui/Field";
import { createAndOpen, readLimits } from "./sandboxes";
import { formatMegabytes } from "./size";

export interface Choices {
  templates: Schemas["Template"][];
  limits: Schemas["Limits"];
}

type Resource = keyof Schemas["Size"];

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

  function create(form: FormData) {
    const text = (field: string) => String(form.get(field)).trim() || undefined;
    const url = text("url");
    return createAndOpen({
      name: text("name"),
      template: text("template"),
      git: url ? { url, ref: text("ref") } : undefined,
      cpus: Number(form.get("cpus")),
      memory_mb: Number(form.get("memory_mb")),
      disk_mb: Number(form.get("disk_mb")),
    });
  }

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
    <FormDialog
      title="New sandbox"
      className="wide-dialog"
      action="Create"
      onSubmit={create}
      onClose={onClose}
    >
      <Field label="Name" name="name" placeholder="Made up if you leave it empty" />
      <Gallery templates={templates} />
      <div className="repository-fields">
        <Field
          label="Git URL"
          name="url"
          placeholder="Optional"
          hint="Cloned into the home, and set up as its devcontainer.json says."
        />
        <Field label="Branch, tag or commit" name="ref" placeholder="The default branch" />
      </div>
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
