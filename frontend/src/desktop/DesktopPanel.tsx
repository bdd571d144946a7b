import { ClipboardList, Fullscreen, MonitorOff, Moon, Scaling } from "lucide-react";
import { Fragment, useEffect, useRef, useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { attempt } from "../ui/toasts";
import { useArea } from "../workbench/focus";
import { Mounted } from "../workbench/Mounted";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { ClipboardDialog } from "./ClipboardDialog";
import { ControlNotice } from "./ControlNotice";
import { Viewer } from "./viewer";
import "./desktop.css";

export default function DesktopPanel() {
  const { desktop } = useModel();
  const { viewer } = useStore(desktop);
  useEffect(() => desktop.connect(Viewer), [desktop]);
  return viewer && <Connected viewer={viewer} />;
}

function Connected({ viewer }: { viewer: Viewer }) {
  const { shown, size, failure } = useStore(viewer);
  const { live } = useSession();
  const panel = useRef<HTMLElement>(null);
  const [showsClipboard, setShowsClipboard] = useState(false);
  useArea("desktop", shown || !!failure || !live, shown ? viewer : null);

  async function toggleFullScreen() {
    if (document.fullscreenElement) return document.exitFullscreen();
    await panel.current?.requestFullscreen();
    viewer.focus();
    // Where the browser allows it, Escape and Ctrl+W then go to the desktop.
    const { keyboard } = navigator as { keyboard?: { lock?(): Promise<void> } };
    await keyboard?.lock?.().catch(() => {});
  }

  return (
    <section ref={panel} className="panel desktop" aria-label="Desktop" data-area="desktop">
      <div className="panel-bar">
        <span className="panel-title">{shown && size && `${size.width}×${size.height}`}</span>
        <ControlNotice viewer={viewer} />
        <div className="desktop-tools">
          <IconButton
            small
            icon={ClipboardList}
            label="Clipboard"
            disabled={!viewer.mayDrive}
            onClick={() => setShowsClipboard(true)}
          />
          <IconButton
            small
            icon={Scaling}
            label="Resize the screen to fit"
            aria-pressed={viewer.fits}
            disabled={!viewer.mayDrive}
            onClick={() => viewer.setFit(!viewer.fits)}
          />
          <IconButton
            small
            icon={Fullscreen}
            label="Full screen"
            disabled={!document.fullscreenEnabled}
            onClick={() => attempt("Could not go full screen", toggleFullScreen)}
          />
        </div>
      </div>
      <div className="panel-body" role="tabpanel" aria-label="Desktop">
        <Mounted view={viewer} />
        {!shown && (
          <div className="desktop-cover">
            <Absence viewer={viewer} />
          </div>
        )}
      </div>
      {showsClipboard && (
        <ClipboardDialog clipboard={viewer.clipboard} onClose={() => setShowsClipboard(false)} />
      )}
    </section>
  );
}

/** Why there is no picture. */
function Absence({ viewer }: { viewer: Viewer }) {
  const session = useSession();
  const { failure } = useStore(viewer);
  if (failure) {
    const title = failure.code === "no_desktop" ? "No desktop" : "Could not show the desktop";
    const retry = <Button onClick={() => viewer.retry()}>Try again</Button>;
    return (
      <EmptyState icon={MonitorOff} title={title} actions={retry}>
        <WithCode text={failure.detail} />
      </EmptyState>
    );
  }
  if (session.live || session.state.waking) return <Spinner label="Starting the desktop…" />;
  const wake = session.dozing && <Button onClick={() => session.use()}>Wake it</Button>;
  return (
    <EmptyState icon={Moon} title="The desktop is out of reach" actions={wake}>
      {session.phase === "paused"
        ? "The sandbox is paused, with its windows as you left them."
        : "It comes back when the sandbox is running."}
    </EmptyState>
  );
}

function WithCode({ text }: { text: string }) {
  return [...text.matchAll(/`([^`]+)`|[^`]+/g)].map(({ 0: plain, 1: code, index }) => (
    <Fragment key={index}>{code ? <code>{code}</code> : plain}</Fragment>
  ));
}
