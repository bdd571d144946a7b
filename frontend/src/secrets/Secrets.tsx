import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { deleteSecret, listSecrets, type Secret } from "./api";
import { SecretForm } from "./SecretForm";

const COLUMNS: Column<Secret>[] = [
  {
    title: "Name",
    cell: (secret) => (
      <div className="row-title">
        <span className="truncate">{secret.name}</span>
        {secret.default && <span className="tag">Default</span>}
      </div>
    ),
  },
  {
    title: "Sandboxes see",
    optional: true,
    cell: ({ hosts }) =>
      hosts.length === 0 ? (
        "The value"
      ) : (
        <span title={hosts.join(", ")}>A placeholder, for {hosts.join(", ")}</span>
      ),
  },
  { title: "Changed", width: 128, cell: (secret) => <RelativeTime at={secret.updated_at} /> },
];

export function Secrets() {
  const secrets = useLoad(listSecrets);
  const [form, setForm] = useState<{ secret?: Secret }>();

  async function remove({ name }: Secret) {
    const sure = await confirm({
      title: `Delete ${name}?`,
      body: "It is taken from all your sandboxes, though running programs keep a value that they have. This cannot be undone.",
      action: "Delete",
      danger: true,
    });
    if (!sure) return;
    await attempt(`Could not delete ${name}`, () => deleteSecret(name));
    await secrets.reload();
  }

  const actions = (secret: Secret) => (
    <MenuButton
      label={`Actions for ${secret.name}`}
      items={[
        { label: "Edit", icon: Pencil, onSelect: () => setForm({ secret }) },
        { label: "Delete", icon: Trash2, danger: true, onSelect: () => remove(secret) },
      ]}
    />
  );

  return (
    <Section
      title="Secrets"
      about="Environment variables for your sandboxes, kept encrypted and off their disks."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setForm({})}>
          New secret
        </Button>
      }
    >
      <Loaded load={secrets} what="your secrets">
        {(rows) =>
          rows.length === 0 ? (
            <div className="panel">
              <EmptyState icon={KeyRound} title="No secrets yet">
                Add a token or a password here. Then choose it in the Secrets panel of each sandbox
                that needs it.
              </EmptyState>
            </div>
          ) : (
            <Table
              label="Secrets"
              rows={rows}
              rowKey={(secret) => secret.name}
              columns={COLUMNS}
              actions={actions}
            />
          )
        }
      </Loaded>
      {form && <SecretForm {...form} onSaved={secrets.reload} onClose={() => setForm(undefined)} />}
    </Section>
  );
}
