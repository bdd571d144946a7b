import { Plus, X } from "lucide-react";
import { startTransition, useOptimistic } from "react";
import { IconButton } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { useModel } from "../workbench/model";
import { LineForm } from "./LineForm";
import { allow, type Network } from "./rules";

const MODES: Record<Network["egress"], { label: string; about: string }> = {
  public: { label: "Public", about: "Programs can connect to any public address." },
  allowlist: { label: "Allow-list", about: "Programs can connect only to the hosts below." },
  none: { label: "Off", about: "Programs cannot connect out. Previews still work." },
};
const ORDER = ["public", "allowlist", "none"] as const;

export function Egress({ network }: { network: Network }) {
  const { session } = useModel();
  const [shown, show] = useOptimistic(network);

  function change(changes: Partial<Network>) {
    startTransition(async () => {
      show({ ...shown, ...changes });
      await attempt("Could not change the network", () => session.edit({ network: changes }));
    });
  }

  return (
    <>
      <div className="egress-modes" role="radiogroup" aria-label="Outbound connections">
        {ORDER.map((egress) => (
          <label key={egress}>
            <input
              type="radio"
              name="egress"
              checked={shown.egress === egress}
              onChange={() => change({ egress })}
            />
            <span className="truncate">{MODES[egress].label}</span>
          </label>
        ))}
      </div>
      <p className="side-note">{MODES[shown.egress].about}</p>
      {shown.egress === "allowlist" && (
        <>
          <ul aria-label="Allow-list">
            {shown.allow.map((rule) => (
              <li key={rule} className="side-row allow-rule">
                <span className="truncate" title={rule}>
                  {rule}
                </span>
                <IconButton
                  icon={X}
                  label={`Remove ${rule}`}
                  small
                  onClick={() => change({ allow: shown.allow.filter((other) => other !== rule) })}
                />
              </li>
            ))}
          </ul>
          <LineForm
            icon={Plus}
            action="Add to the allow-list"
            aria-label="Host to allow"
            placeholder="pypi.org or *.github.com:443"
            onEnter={(rule) => allow(session, rule)}
          />
        </>
      )}
    </>
  );
}
