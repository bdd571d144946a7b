import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { allItems, api, body, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { CodeBlock } from "../pages/CodeBlock";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { SecretDialog } from "../pages/SecretDialog";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/Dialog";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import { attempt } from "../ui/toasts";

type Key = Schemas["Key"];

const COLUMNS: Column<Key>[] = [
  {
    title: "Name",
    cell: (key) => (
      <div className="row-title">
        <span className="truncate">{key.name}</span>
      </div>
    ),
  },
  { title: "Key", width: 160, optional: true, cell: (key) => <code>{key.prefix}…</code> },
  {
    title: "Created",
    width: 160,
    optional: true,
    cell: (key) => <RelativeTime at={key.created_at} />,
  },
  {
    title: "Last used",
    width: 128,
    cell: (key) => (key.last_used_at ? <RelativeTime at={key.last_used_at} /> : "Never"),
  },
];

export function Keys() {
  const keys = useLoad(() => allItems((query) => api.GET("/api/v1/keys", { params: { query } })));
  const [naming, setNaming] = useState(false);
  const [secret, setSecret] = useState<string>();

  async function create(form: FormData) {
    const key = await body(api.POST("/api/v1/keys", { body: { name: String(form.get("name")) } }));
    void keys.reload();
    setSecret(key.secret);
  }

  async function revoke({ id, name }: Key) {
    const sure = await confirm({
      title: `Revoke ${name}?`,
      body: "Programs that use this key lose access at once. This cannot be undone.",
      action: "Revoke",
      danger: true,
    });
    if (!sure) return;
    await attempt(`Could not revoke ${name}`, () =>
      api.DELETE("/api/v1/keys/{key_id}", { params: { path: { key_id: id } } }),
    );
    await keys.reload();
  }

  return (
    <Section
      title="API keys"
      about="A key lets a script or an agent do all that you can."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setNaming(true)}>
          New key
        </Button>
      }
    >
      <Loaded load={keys} what="your keys">
        {(rows) =>
          rows.length === 0 ? (
            <NoKeys />
          ) : (
            <Table
              label="API keys"
              rows={rows}
              rowKey={(key) => key.id}
              columns={COLUMNS}
              actions={(key) => (
                <IconButton
                  icon={Trash2}
                  label={`Revoke ${key.name}`}
                  onClick={() => revoke(key)}
                />
              )}
            />
          )
        }
      </Loaded>
      {naming && (
        <FormDialog
          title="New API key"
          action="Create key"
          onSubmit={create}
          onClose={() => setNaming(false)}
        >
          <Field
            label="Name"
            name="name"
            hint="Say where it will be used, such as laptop or CI."
            maxLength={80}
            required
          />
        </FormDialog>
      )}
      {secret && !naming && <NewKey secret={secret} onClose={() => setSecret(undefined)} />}
    </Section>
  );
}

function NoKeys() {
  return (
    <div className="panel">
      <EmptyState icon={KeyRound} title="No API keys yet">
        Make one for each program, so that you can revoke them one by one. The{" "}
        <a href="/docs/api">API reference</a> shows what they can do.
      </EmptyState>
    </div>
  );
}

function NewKey({ secret, onClose }: { secret: string; onClose(): void }) {
  return (
    <SecretDialog title="Your new API key" kind="key" secret={secret} onClose={onClose}>
      <p className="muted">Try it in a terminal:</p>
      <CodeBlock label="command">
        {`export FORKYARD_KEY=${secret}\ncurl ${location.origin}/api/v1/me \\\n  -H "Authorization: Bearer $FORKYARD_KEY"`}
      </CodeBlock>
    </SecretDialog>
  );
}
