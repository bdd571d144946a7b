import { api, body, type Schemas } from "../api/client";
import { RuntimeField, runtimeIn } from "../runtimes/RuntimeField";
import { listRuntimes, type Runtime } from "../runtimes/runtimes";
import { Gallery } from "../templates/Gallery";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { SizeFields, sizeIn } from "./SizeFields";
import { createAndOpen, readLimits } from "./sandboxes";

export interface Choices {
  templates: Schemas["Template"][];
  limits: Schemas["Limits"];
  runtimes: Runtime[];
}

export async function loadChoices(): Promise<Choices> {
  const [templates, limits, runtimes] = await Promise.all([
    body(api.GET("/api/v1/templates")),
    readLimits(),
    listRuntimes(),
  ]);
  return { templates: templates.items, limits, runtimes };
}

export function OptionsDialog({ choices, onClose }: { choices: Choices; onClose(): void }) {
  const { templates, limits, runtimes } = choices;
  const usual = runtimes.find(({ is_default }) => is_default)?.name ?? "container";

  function create(form: FormData) {
    const text = (field: string) => String(form.get(field)).trim() || undefined;
    const url = text("url");
    return createAndOpen({
      name: text("name"),
      template: text("template"),
      git: url ? { url, ref: text("ref") } : undefined,
      runtime: runtimeIn(form),
      ...sizeIn(form),
    });
  }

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
        <SizeFields limits={limits} size={limits.defaults} />
      </div>
      <RuntimeField runtimes={runtimes} initial={usual} />
    </FormDialog>
  );
}
