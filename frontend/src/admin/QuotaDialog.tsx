import { api, type Schemas } from "../api/client";
import { formatMegabytes } from "../dashboard/size";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { formatCount } from "./cells";

export type Holder = Schemas["ManagedUser"] | Schemas["UserUsage"];

const QUOTAS = [
  { name: "sandboxes", label: "Sandboxes", least: 0, format: formatCount },
  { name: "memory_mb", label: "Memory of those awake (MB)", least: 64, format: formatMegabytes },
  { name: "disk_mb", label: "Disk (MB)", least: 64, format: formatMegabytes },
] as const;

export function OwnQuotasTag({ user }: { user: Holder }) {
  const hasOwn = QUOTAS.some(({ name }) => typeof user.overrides[name] === "number");
  return hasOwn && <span className="tag accent">Own quotas</span>;
}

interface QuotaDialogProps {
  user: Holder;
  onSaved(): Promise<void>;
  onClose(): void;
}

export function QuotaDialog({ user, onSaved, onClose }: QuotaDialogProps) {
  async function save(form: FormData) {
    const overrides = Object.fromEntries(
      QUOTAS.map(({ name }) => [name, form.get(name) === "" ? null : Number(form.get(name))]),
    );
    const params = { path: { username: user.username } };
    await api.PUT("/api/v1/admin/users/{username}/quotas", { params, body: overrides });
    await onSaved();
  }

  return (
    <FormDialog
      title={`Quotas for ${user.username}`}
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <p className="muted">
        Leave a field empty for the server's setting. A lower quota stops and deletes nothing.
      </p>
      {QUOTAS.map(({ name, label, least, format }) => (
        <Field
          key={name}
          name={name}
          label={label}
          type="number"
          min={least}
          defaultValue={user.overrides[name] ?? ""}
          placeholder={String(user.server_quotas[name] ?? "No limit")}
          hint={`In use: ${format(user.used[name])}`}
        />
      ))}
    </FormDialog>
  );
}
