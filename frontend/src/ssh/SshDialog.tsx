import { api, body, messageOf, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { CodeBlock } from "../pages/CodeBlock";
import { Button } from "../ui/Button";
import { Dialog, DialogActions, FormDialog } from "../ui/Dialog";
import { addKey, listKeys, PublicKeyField } from "./keys";

interface SshDialogProps {
  sandbox: { id: string; name: string };
  onClose(): void;
}

const FRAME = { title: "Connect with SSH", className: "ssh-dialog" };

export function SshDialog({ sandbox, onClose }: SshDialogProps) {
  const { data, error, reload } = useLoad(async () => {
    const [endpoint, keys] = await Promise.all([body(api.GET("/api/v1/ssh")), listKeys()]);
    return { endpoint, hasKey: keys.length > 0 };
  });

  if (data && !data.hasKey && error === undefined) {
    return (
      <FormDialog
        {...FRAME}
        action="Add key"
        staysOpen
        onSubmit={(form) => addKey(form).then(reload)}
        onClose={onClose}
      >
        <p className="muted">First add your machine's public key. You do this only once.</p>
        <PublicKeyField />
      </FormDialog>
    );
  }
  return (
    <Dialog {...FRAME} onClose={onClose}>
      {error !== undefined ? (
        <div className="banner error" role="alert">
          <p>{messageOf(error)}</p>
          <Button onClick={reload}>Try again</Button>
        </div>
      ) : data ? (
        <Instructions sandbox={sandbox} endpoint={data.endpoint} />
      ) : (
        <p className="muted" role="status">
          Loading…
        </p>
      )}
      <DialogActions>
        <a className="button" href="/keys">
          Manage keys
        </a>
        <Button variant="primary" onClick={onClose} data-autofocus>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function Instructions({
  sandbox,
  endpoint: { host, port, fingerprint },
}: Pick<SshDialogProps, "sandbox"> & { endpoint: Schemas["SshEndpoint"] }) {
  // The prefix keeps a sandbox named "github.com" from taking over that host in the config.
  const alias = `fy-${
    sandbox.name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? sandbox.id
  }`;
  return (
    <>
      <div className="ssh-way">
        <p className="muted">Connecting wakes the sandbox.</p>
        <CodeBlock label="command">
          {`ssh ${port === 22 ? "" : `-p ${port} `}${sandbox.id}@${host}`}
        </CodeBlock>
      </div>
      <div className="ssh-way">
        <p className="muted">
          Or add this to <code>~/.ssh/config</code>, and use <code>{alias}</code> with ssh, scp, git
          or your editor.
        </p>
        <CodeBlock label="config">
          {`Host ${alias}\n  HostName ${host}\n  Port ${port}\n  User ${sandbox.id}`}
        </CodeBlock>
      </div>
      <div className="ssh-way">
        <p className="muted">The first time, check that ssh shows this ED25519 fingerprint.</p>
        <CodeBlock label="fingerprint">{fingerprint}</CodeBlock>
      </div>
    </>
  );
}
