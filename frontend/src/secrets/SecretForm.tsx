import { FormDialog } from "../ui/Dialog";
import { Field, TextAreaField } from "../ui/Field";
import { listSecrets, putSecret, type Secret } from "./api";
import "./secrets.css";

interface SecretFormProps {
  /** The one to change. Without it, a new one is made. */
  secret?: Secret;
  onSaved(name: string): Promise<void>;
  onClose(): void;
}

export function SecretForm({ secret, onSaved, onClose }: SecretFormProps) {
  async function save(form: FormData) {
    const name = secret?.name ?? String(form.get("name"));
    // Saving would replace a value that nobody can read back.
    if (!secret && (await listSecrets()).some((other) => other.name === name)) {
      throw new Error(`You already have a secret ${name}. Edit that one, or choose another name.`);
    }
    await putSecret(name, {
      value: String(form.get("value")) || null,
      hosts: String(form.get("hosts")).match(/[^\s,]+/g) ?? [],
      default: form.has("default"),
    });
    await onSaved(name);
  }

  return (
    <FormDialog
      title={secret ? `Edit ${secret.name}` : "New secret"}
      className="secret-form"
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      {!secret && (
        <Field
          label="Name"
          name="name"
          placeholder="GITHUB_TOKEN"
          hint="The environment variable: letters, digits and _, with no digit first."
          pattern="[A-Za-z_][A-Za-z0-9_]{0,127}"
          spellCheck={false}
          required
        />
      )}
      <TextAreaField
        label={secret ? "New value" : "Value"}
        name="value"
        rows={3}
        hint={secret ? "Leave it empty to keep the present one." : "It is never shown again."}
        spellCheck={false}
        required={!secret}
      />
      <Field
        label="Bind to hosts"
        name="hosts"
        defaultValue={secret?.hosts.join(", ")}
        placeholder="github.com, *.github.com"
        hint="Optional. Sandboxes then see only a placeholder, which becomes the value in the headers of HTTPS requests to these hosts."
        spellCheck={false}
      />
      <label className="checkbox">
        <input type="checkbox" name="default" defaultChecked={secret?.default} />
        Give it to new sandboxes by default
      </label>
    </FormDialog>
  );
}
