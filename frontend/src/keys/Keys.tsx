import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { allItems, api, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { CodeBlock } from "../pages/CodeBlock";
import { Loaded } from "../pages/Loaded";
import { RelativeTime, useIsPast } from "../pages/RelativeTime";
import { SecretDialog } from "../pages/SecretDialog";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { attempt } from "../ui/toasts";
import { NewKeyDialog } from "./NewKeyDialog";
import "./keys.css";

type Key = Schemas["Key"];
type Sandbox = Schemas["Sandbox"];

function columns(sandboxes: Sandbox[]): Column<Key>[] {
  return [
    {
      title: "Name",
      cell: (key) => (
        <>
          <div className="row-title">
            <span className="truncate">{key.name}</span>
          </div>
          <Access apiKey={key} sandbox={sandboxes.find(({ id }) => id === key.sandbox_id)} />
        </>
      ),
    },
    { title: "Key", width: 128, optional: true, cell: (key) => <code>{key.prefix}…</code> },
    {
      title: "Created",
      width: 128,
      optional: true,
      cell: (key) => <RelativeTime at={key.created_at} />,
    },
    {
      title: "Last used",
      width: 128,
      optional: true,
      cell: (key) => (key.last_used_at ? <RelativeTime at={key.last_used_at} /> : "Never"),
    },
    {
      title: "Expires",
      width: 112,
      cell: (key) => (key.expires_at ? <Expiry at={key.expires_at} /> : "Never"),
    },
  ];
}

/** Those that a key can be limited to. One that you may only fork cannot be read. */
async function reachableSandboxes(): Promise<Sandbox[]> {
  const lists = await Promise.all([
    allItems((query) => api.GET("/api/v1/sandboxes", { params: { query } })),
    allItems((query) => api.GET("/api/v1/shared", { params: { query } })),
  ]);
  return lists.flat().filter(({ role }) => role !== "fork");
}

export function Keys() {
  const keys = useLoad(() => allItems((query) => api.GET("/api/v1/keys", { params: { query } })));
  const sandboxes = useLoad(reachableSandboxes);
  const [naming, setNaming] = useState(false);
  const [secret, setSecret] = useState<string>();

  function begin() {
    void sandboxes.reload();
    setNaming(true);
  }

  function show(made: string) {
    void keys.reload();
    setSecret(made);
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
      about="A key lets a script or an agent act for you. It can expire, be read-only, or reach one sandbox."
      actions={
        <Button variant="primary" icon={Plus} onClick={begin}>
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
              columns={columns(sandboxes.data ?? [])}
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
        <NewKeyDialog sandboxes={sandboxes} onCreated={show} onClose={() => setNaming(false)} />
      )}
      {secret && !naming && <NewKey secret={secret} onClose={() => setSecret(undefined)} />}
    </Section>
  );
}

function Access({ apiKey, sandbox }: { apiKey: Key; sandbox: Sandbox | undefined }) {
  const { read_only, sandbox_id } = apiKey;
  return (
    <div className="key-access truncate">
      {read_only ? "Read-only" : sandbox_id ? "Only" : "Full access"}
      {sandbox_id && (
        <>
          {" in "}
          {sandbox ? <a href={sandbox.url}>{sandbox.name}</a> : <code>{sandbox_id}</code>}
        </>
      )}
    </div>
  );
}

function Expiry({ at }: { at: string }) {
  if (!useIsPast(at)) return <RelativeTime at={at} />;
  return (
    <span className="tag warning" title={new Date(at).toLocaleString()}>
      Expired
    </span>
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
        {`export FORKYARD_API_KEY=${secret}\ncurl ${location.origin}/api/v1/me \\\n  -H "Authorization: Bearer $FORKYARD_API_KEY"`}
      </CodeBlock>
    </SecretDialog>
  );
}
