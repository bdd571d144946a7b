import { formatBytes } from "../dashboard/size";
import { useBusy } from "../dashboard/useBusy";
import { RelativeTime } from "../pages/RelativeTime";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { useModel } from "../workbench/model";
import { RowText, SideSection } from "../workbench/SideSections";
import { useStore } from "../workbench/store";
import type { Contact } from "./contacts";
import { allow, type Network } from "./rules";

const OUTCOMES = {
  allowed: { tone: "good", label: "Allowed" },
  refused: { tone: "bad", label: "Refused" },
  failed: { tone: "warning", label: "Failed" },
} as const;

export function ContactList({ network }: { network: Network }) {
  const { contacts } = useModel();
  const { list, error } = useStore(contacts);
  const clear = () => attempt("Could not clear the list", () => contacts.clear());
  const actions = !!list?.length && (
    <Button small variant="ghost" onClick={clear}>
      Clear
    </Button>
  );
  return (
    <SideSection title="Contacted" actions={actions}>
      {error && (
        <p className="side-note" role="alert">
          Could not read the list. {error}
        </p>
      )}
      {list?.length === 0 && (
        <p className="side-note">Hosts that programs connect to, or are refused, show here.</p>
      )}
      <ul className="contacts">
        {list?.map((contact) => (
          <Row
            key={[contact.host, contact.port, contact.outcome, contact.reason].join()}
            contact={contact}
            network={network}
          />
        ))}
      </ul>
    </SideSection>
  );
}

function Row({ contact, network }: { contact: Contact; network: Network }) {
  const { session } = useModel();
  const [busy, whileBusy] = useBusy();
  const { host, port, outcome, rule, count } = contact;
  const { tone, label } = OUTCOMES[outcome];
  const name = port ? `${host.includes(":") ? `[${host}]` : host}:${port}` : host;
  const traffic = `${formatBytes(contact.received_bytes)} in, ${formatBytes(contact.sent_bytes)} out`;
  const isListed = network.allow.some((entry) => entry === rule || entry === host);
  const isLifted =
    !!rule && (network.egress === "public" || (network.egress === "allowlist" && isListed));
  return (
    <li className="contact" title={name}>
      <RowText
        tone={isLifted ? "off" : tone}
        name={name}
        detail={isLifted ? "It is allowed now." : (contact.detail ?? traffic)}
      />
      <p>
        <span>
          {label}
          {count > 1 && ` ${count.toLocaleString("en")} times`} ·{" "}
          <RelativeTime at={contact.last_at} />
        </span>
        {rule && !isLifted && (
          <Button
            small
            aria-label={`Allow ${rule}`}
            busy={busy}
            onClick={() =>
              whileBusy(attempt(`Could not allow ${rule}`, () => allow(session, rule)))
            }
          >
            Allow
          </Button>
        )}
      </p>
    </li>
  );
}
