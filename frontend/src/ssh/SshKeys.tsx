import { Plus, SquareTerminal, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/Dialog";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import { attempt } from "../ui/toasts";
import { addKey, listKeys, PublicKeyField } from "./keys";

type SshKey = Schemas["SshKey"];

const COLUMNS: Column<SshKey>[] = [
  {
    title: "Name",
    cell: ({ name }) => (
      <div className="row-title">
        <span className="truncate">{name}</span>
      </div>
    ),
  },
  {
    title: "Fingerprint",
    width: 420,
    optional: true,
    cell: ({ fingerprint }) => <code>{fingerprint}</code>,
  },
  {
    title: "Last used",
    width: 128,
    cell: ({ last_used_at: at }) => (at ? <RelativeTime at={at} /> : "Never"),
  },
];

export function SshKeys() {
  const keys = useLoad(listKeys);
  const [adding, setAdding] = useState(false);

  async function remove({ id, name }: SshKey) {
    const sure = await confirm({
      title: `Delete ${name}?`,
      body: "The SSH connections that were opened with this key close at once.",
      action: "Delete",
      danger: true,
    });
    if (!sure) return;
    await attempt(`Could not delete ${name}`, () =>
      api.DELETE("/api/v1/ssh-keys/{ssh_key_id}", { params: { path: { ssh_key_id: id } } }),
    );
    await keys.reload();
  }

  const table = (rows: SshKey[]) => (
    <Table
      label="SSH keys"
      rows={rows}
      rowKey={(key) => key.id}
      columns={COLUMNS}
      actions={(key) => (
        <IconButton icon={Trash2} label={`Delete ${key.name}`} onClick={() => remove(key)} />
      )}
    />
  );

  return (
    <Section
      title="SSH keys"
      heading="h2"
      about="A key lets your own machine into every sandbox that you can edit."
      actions={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add SSH key
        </Button>
      }
    >
      <Loaded load={keys} what="your SSH keys">
        {(rows) => (rows.length === 0 ? <NoKeys /> : table(rows))}
      </Loaded>
      {adding && (
        <FormDialog
          title="Add an SSH key"
          className="ssh-dialog"
          action="Add key"
          onSubmit={(form) => addKey(form).then(keys.reload)}
          onClose={() => setAdding(false)}
        >
          <PublicKeyField />
          <Field
            label="Name"
            name="name"
            hint="Leave it empty to use the key's own comment."
            maxLength={80}
          />
        </FormDialog>
      )}
    </Section>
  );
}

function NoKeys() {
  return (
    <div className="panel">
      <EmptyState icon={SquareTerminal} title="No SSH keys yet">
        Add one to use ssh, scp, git or your own editor with a sandbox. Then choose Connect with SSH
        in the sandbox's menu.
      </EmptyState>
    </div>
  );
}
