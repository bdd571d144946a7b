import { ExternalLink, Moon, RotateCw, Share2 } from "lucide-react";
import { type FormEvent, useEffect, useRef, useState } from "react";
import { SharingTag } from "../ports/SharingTag";
import { sharingItems } from "../ports/sharing";
import { IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton } from "../ui/Menu";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import type { Phase } from "../workbench/session";
import { useStore } from "../workbench/store";
import { type Address, entranceOf, formatAddress, PERMITTED, parseAddress } from "./address";
import "./preview.css";

/** All that a page can do in a tab, except take the workbench's tab elsewhere. */
/** In any other phase the frame goes, or a page that polls would undo a stop. */
const FRAMED: Phase[] = ["running", "pausing", "paused", "offline", "signed_out"];

export function PreviewPanel({ address }: { address: Address }) {
  const model = useModel();
  const { preview, ports } = model;
  const { id, phase } = useSession();
  const { loads } = useStore(preview);
  useStore(ports);
  useArea("preview");
  const port = ports.find(address.port);
  const entrance = entranceOf(id, address);

  return (
    <div className="panel preview">
      <div className="panel-bar">
        <IconButton icon={RotateCw} label="Reload" small onClick={() => preview.open(address)} />
        <AddressBar address={address} />
        <SharingTag port={port} />
        <MenuButton
          small
          icon={Share2}
          label="Share"
          items={sharingItems(model, port, address.path)}
        />
        <a
          className="button ghost small square"
          href={entrance}
          target="_blank"
          title="Open in a new tab"
          aria-label="Open in a new tab"
          rel="noopener"
        >
          <ExternalLink aria-hidden />
        </a>
      </div>
      {FRAMED.includes(phase) ? (
        <Frame key={loads} src={entrance} port={address.port} />
      ) : (
        <EmptyState icon={Moon} title="No preview">
          It comes back when the sandbox is running.
        </EmptyState>
      )}
    </div>
  );
}

function AddressBar({ address }: { address: Address }) {
  const { session, preview } = useModel();
  const [typed, setTyped] = useState<string>();

  function go(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const next = typed === undefined ? address : parseAddress(session.id, typed, address.port);
    if (next) {
      setTyped(undefined);
      return preview.open(next);
    }
    const input = event.currentTarget.querySelector("input");
    input?.setCustomValidity("Type a port or a path of this sandbox, such as 3000 or /about.");
    input?.reportValidity();
  }

  function edit(input: HTMLInputElement, text?: string) {
    input.setCustomValidity("");
    setTyped(text);
  }

  return (
    <form onSubmit={go}>
      <input
        className="input"
        aria-label="Address"
        autoComplete="off"
        spellCheck={false}
        value={typed ?? formatAddress(address)}
        onChange={({ target }) => edit(target, target.value)}
        onBlur={({ target }) => edit(target)}
        onKeyDown={({ key, currentTarget }) => key === "Escape" && edit(currentTarget)}
      />
    </form>
  );
}

function Frame({ src, port }: { src: string; port: number }) {
  const { preview } = useModel();
  const frame = useRef<HTMLIFrameElement>(null);
  const [loaded, setLoaded] = useState(false);

  // The page for a closed port links to the open ones in this way.
  useEffect(() => {
    function onMessage({ source, data }: MessageEvent) {
      const asked: unknown = data?.forkyardPort;
      // Opening one wakes the sandbox, so it takes a click, which the frame shares with this page.
      const wasClicked =
        source === frame.current?.contentWindow && navigator.userActivation.isActive;
      if (wasClicked && Number.isInteger(asked)) preview.follow(`http://localhost:${asked}/`);
    }
    addEventListener("message", onMessage);
    return () => removeEventListener("message", onMessage);
  }, [preview]);

  return (
    <div className="panel-body">
      {!loaded && <Spinner label={`Waiting for port ${port}…`} />}
      <iframe
        ref={frame}
        title={`Preview of port ${port}`}
        src={src}
        sandbox={PERMITTED}
        allow="clipboard-write; fullscreen"
        data-loaded={loaded}
        onLoad={() => setLoaded(true)}
      />
    </div>
  );
}
