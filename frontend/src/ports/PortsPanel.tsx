import { ExternalLink, Plus, Repeat } from "lucide-react";
import { useState } from "react";
import { entranceOf } from "../preview/address";
import { IconButton } from "../ui/Button";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { useModel, useSession } from "../workbench/model";
import { RowText, SideSection, SideSections } from "../workbench/SideSections";
import { useStore } from "../workbench/store";
import type { Port } from "./ports";
import { ServiceDialog, type ServiceDraft } from "./ServiceDialog";
import { ServiceRow } from "./ServiceRow";
import { SharingTag } from "./SharingTag";
import { sharingItems } from "./sharing";
import "./ports.css";

export default function PortsPanel() {
  const { ports } = useModel();
  const { live, usable } = useSession();
  const { listening, services, error } = useStore(ports);
  const [draft, setDraft] = useState<ServiceDraft>();
  const { all } = ports;
  const add = (
    <IconButton
      icon={Plus}
      label="New service"
      small
      disabled={!usable}
      onClick={() => setDraft({})}
    />
  );
  return (
    <SideSections title="Ports">
      {error && (
        <p className="side-note" role="alert">
          Could not list the ports. {error}
        </p>
      )}
      {listening?.some(({ url }) => !url) && (
        <p className="side-note" role="alert">
          This server has no previews. Ask an admin to set FORKYARD_PREVIEW_DOMAIN.
        </p>
      )}
      {all.length === 0 && !error && (
        <p className="side-note">
          {live ? "Nothing is listening." : "The sandbox is not running."} Start a server, such as{" "}
          <code>npm run dev</code>, and its port shows here.
        </p>
      )}
      <ul aria-label="Ports">
        {all.map((port) => (
          <PortRow
            key={port.number}
            port={port}
            onKeep={() => setDraft({ from: port.listening })}
          />
        ))}
      </ul>
      <SideSection title="Services" actions={add}>
        {services.length === 0 && (
          <p className="side-note">
            A stop ends every program. A service starts again with the sandbox, so its preview works
            whenever somebody visits.
          </p>
        )}
        <ul>
          {services.map((service) => (
            <ServiceRow key={service.name} service={service} onEdit={() => setDraft({ service })} />
          ))}
        </ul>
      </SideSection>
      {draft && <ServiceDialog {...draft} onClose={() => setDraft(undefined)} />}
    </SideSections>
  );
}

function PortRow({ port, onKeep }: { port: Port; onKeep(): void }) {
  const model = useModel();
  const { session, preview } = model;
  const { number, listening, service } = port;
  const address = { port: number, path: "/" };
  const shown = useStore(preview).address?.port === number;
  const unavailable = listening?.url === null;
  const keep: MenuItem = { label: "Keep running", icon: Repeat, onSelect: onKeep };
  const items = [...(listening && !service ? [keep] : []), ...sharingItems(model, port)];
  const detail = listening ? (listening.program ?? "Listening") : "Not listening";
  return (
    <li className="side-row" data-chosen={shown}>
      <button
        type="button"
        className="row-choice"
        title="Open the preview"
        disabled={unavailable}
        onClick={() => preview.open(address)}
      >
        <RowText
          tone={listening ? "good" : "off"}
          name={number}
          tag={<SharingTag port={port} />}
          detail={service ? `${service.name} · ${detail}` : detail}
        />
      </button>
      <a
        className="button ghost small square"
        href={entranceOf(session.id, address)}
        target="_blank"
        title="Open in a new tab"
        aria-label={`Open port ${number} in a new tab`}
        rel="noopener"
      >
        <ExternalLink aria-hidden />
      </a>
      <MenuButton small label={`Actions for port ${number}`} items={items} />
    </li>
  );
}
