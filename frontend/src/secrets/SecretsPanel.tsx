import { KeyRound, Plus } from "lucide-react";
import { startTransition, useOptimistic, useState } from "react";
import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { openTerminal } from "../terminal/actions";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { attempt } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { useModel, useSession } from "../workbench/model";
import { SideSections } from "../workbench/SideSections";
import { listSecrets } from "./api";
import { SecretForm } from "./SecretForm";

const POLL_MS = 10_000;

/** Chooses which of the owner's secrets this sandbox gets. */
export default function SecretsPanel() {
  const model = useModel();
  const session = useSession();
  const { data, error, reload } = useLoad(listSecrets);
  usePolling(reload, POLL_MS);
  const [given, showGiven] = useOptimistic(session.state.sandbox?.secrets ?? []);
  const [adding, setAdding] = useState(false);

  function give(name: string, wanted: boolean) {
    const secrets = [...given.filter((other) => other !== name), ...(wanted ? [name] : [])];
    startTransition(async () => {
      showGiven(secrets);
      await attempt(`Could not change ${name}`, () => session.edit({ secrets }));
    });
  }

  async function giveNew(name: string) {
    await attempt(`Could not give ${name}`, () => session.edit({ secrets: [...given, name] }));
    await reload();
  }

  const add = () => setAdding(true);
  return (
    <SideSections
      title="Secrets"
      actions={<IconButton icon={Plus} label="New secret" small onClick={add} />}
    >
      {error !== undefined && (
        <p className="side-note" role="alert">
          Could not load your secrets. {messageOf(error)}
        </p>
      )}
      {data?.length === 0 && (
        <EmptyState
          icon={KeyRound}
          title="No secrets yet"
          actions={<Button onClick={add}>Add a secret</Button>}
        >
          Programs get a secret as an environment variable. It stays off the disk, and so out of
          templates and other people’s copies.
        </EmptyState>
      )}
      {!!data?.length && (
        <>
          <p className="side-note">Choose the ones that this sandbox gets.</p>
          <ul>
            {data.map(({ name, hosts }) => (
              <li key={name} className="side-row">
                <label className="checkbox secret-choice">
                  <input
                    type="checkbox"
                    checked={given.includes(name)}
                    onChange={({ target }) => give(name, target.checked)}
                  />
                  <span className="truncate">{name}</span>
                  {hosts.length > 0 && (
                    <span className="tag" title={`A placeholder, for ${hosts.join(", ")}`}>
                      Bound
                    </span>
                  )}
                </label>
              </li>
            ))}
          </ul>
          <p className="side-note">
            New terminals and restarted services see a change. Running programs keep what they have.
          </p>
          <div className="side-form secret-links">
            <Button small disabled={!session.usable} onClick={() => openTerminal(model)}>
              Open a new terminal
            </Button>
            <a className="button small ghost" href="/secrets" target="_blank" rel="noopener">
              Manage
            </a>
          </div>
        </>
      )}
      {adding && <SecretForm onSaved={giveNew} onClose={() => setAdding(false)} />}
    </SideSections>
  );
}
