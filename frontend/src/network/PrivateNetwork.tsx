import { LogIn } from "lucide-react";
import { allItems, api, messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { useModel } from "../workbench/model";
import { RowText, SideSection } from "../workbench/SideSections";
import { LineForm } from "./LineForm";
import type { Network } from "./rules";

const POLL_MS = 5000;

export function PrivateNetwork({ network: { private: name } }: { network: Network }) {
  const { session } = useModel();
  const join = (next: string | null) => session.edit({ network: { private: next } });
  const leave = (
    <Button small variant="ghost" onClick={() => attempt("Could not leave", () => join(null))}>
      Leave
    </Button>
  );
  return (
    <SideSection title="Private network" actions={name && leave}>
      {name ? (
        <Members key={name} name={name} />
      ) : (
        <>
          <p className="side-note">Your sandboxes that join the same one reach each other.</p>
          <LineForm
            icon={LogIn}
            action="Join"
            aria-label="Name of a private network"
            placeholder="A name, such as shop"
            pattern="[a-z0-9][a-z0-9_\-]{0,62}"
            title="Lower case, digits, - and _"
            onEnter={join}
          />
        </>
      )}
    </SideSection>
  );
}

function Members({ name }: { name: string }) {
  const { id } = useModel().session;
  const params = { path: { sandbox_id: id } };
  const { data, error, reload } = useLoad(() =>
    allItems(() => api.GET("/api/v1/sandboxes/{sandbox_id}/network/peers", { params })),
  );
  usePolling(reload, POLL_MS);
  return (
    <>
      <p className="side-note">
        Members of <b>{name}</b> reach each other by these host names.
      </p>
      {error !== undefined && (
        <p className="side-note" role="alert">
          Could not list them. {messageOf(error)}
        </p>
      )}
      <ul>
        {data?.map((peer) => (
          <li key={peer.id} className="side-row">
            <a className="row-choice" href={`/s/${peer.id}`}>
              <RowText
                tone={peer.state === "running" ? "good" : "off"}
                name={peer.host_name}
                detail={peer.id === id ? "This sandbox" : `${peer.name} · ${peer.state}`}
              />
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}
