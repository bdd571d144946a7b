import { useRef, useState } from "react";
import { FormDialog } from "../ui/Dialog";
import { Field, SelectField, TextAreaField } from "../ui/Field";
import { ProgressBar } from "../ui/ProgressBar";
import { type Build, startBuild, type Template, uploadImage } from "./api";
import { NameField } from "./NameField";

interface NewBuildDialogProps {
  templates: Template[];
  /** For a new version: the template's name, and the build to fill the form from. */
  name?: string;
  like?: Build["source"];
  onStarted(build: Build): void;
  onClose(): void;
}

export function NewBuildDialog({ templates, name, like, onStarted, onClose }: NewBuildDialogProps) {
  const recipe = like?.kind === "commands" ? like : undefined;
  const image = like?.kind === "image" ? like : undefined;
  const [kind, setKind] = useState(image ? "image" : "commands");
  const [sent, setSent] = useState<number>();
  const transfer = useRef<AbortController>(null);

  function begin(form: FormData): Promise<Build> {
    const text = (field: string) => String(form.get(field) ?? "").trim();
    const template = text("template");
    if (kind === "archive") {
      transfer.current = new AbortController();
      const options = { signal: transfer.current.signal, onProgress: setSent };
      const file = form.get("archive") as File;
      return uploadImage(template, file, options).finally(() => setSent(undefined));
    }
    const description = text("description") || undefined;
    if (kind === "commands") {
      const user = form.has("root") ? "root" : "user";
      const commands = { base: text("base"), run: [text("run").replaceAll("\r", "")], user };
      return startBuild({ template, description, commands });
    }
    const access = { tls_verify: !form.has("plain"), login_secret: text("login") || null };
    return startBuild({ template, description, image: { name: text("image"), ...access } });
  }

  function cancel() {
    transfer.current?.abort();
    onClose();
  }

  return (
    <FormDialog
      title={name ? `New version of ${name}` : "New template"}
      className="medium-dialog"
      action="Build"
      staysOpen
      onSubmit={(form) => begin(form).then(onStarted)}
      onClose={cancel}
    >
      <NameField defaultValue={name} />
      <SelectField label="Made from" value={kind} onChange={(event) => setKind(event.target.value)}>
        <option value="commands">A template and set-up commands</option>
        <option value="image">An image in a registry</option>
        <option value="archive">An image archive</option>
      </SelectField>
      {kind === "commands" && (
        <>
          <SelectField label="Start from" name="base" defaultValue={recipe?.base ?? "base"}>
            {templates
              .filter(({ version, owner }) => version || !owner)
              .map((template) => (
                <option key={template.id}>{template.name}</option>
              ))}
          </SelectField>
          <TextAreaField
            label="Commands"
            name="run"
            className="code-input"
            rows={4}
            spellCheck={false}
            placeholder={"sudo apt install -y sqlite3\npip install django"}
            defaultValue={recipe?.commands.join("\n")}
            required
          />
          <label className="checkbox">
            <input type="checkbox" name="root" defaultChecked={recipe?.user === "root"} />
            Run them as root
          </label>
        </>
      )}
      {kind === "image" && (
        <>
          <Field
            label="Image"
            name="image"
            placeholder="ghcr.io/org/app:1"
            defaultValue={image?.image}
            required
          />
          <Field
            label="Login secret"
            name="login"
            hint="For a private registry: the name of a secret that holds user:password."
            defaultValue={image?.login_secret ?? undefined}
          />
          <label className="checkbox">
            <input type="checkbox" name="plain" defaultChecked={image?.tls_verify === false} />
            Allow plain HTTP and unverified certificates
          </label>
        </>
      )}
      {kind === "archive" ? (
        <Field
          label="Archive"
          name="archive"
          type="file"
          hint="What docker save or podman save wrote."
          required
        />
      ) : (
        <Field label="Description" name="description" placeholder="Optional" maxLength={300} />
      )}
      {sent !== undefined && <ProgressBar label="Upload" done={sent} />}
    </FormDialog>
  );
}
