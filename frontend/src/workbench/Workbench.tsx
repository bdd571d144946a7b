import { useEffect } from "react";
import { useEvents } from "../events/useEvents";
import { AccessNotice } from "../sharing/AccessNotice";
import { SleepWarning } from "../sleep/SleepWarning";
import { SetupNotice } from "../templates/SetupNotice";
import { usePolling } from "../ui/usePolling";
import { MemoryNotice } from "../usage/MemoryNotice";
import { Dialogs } from "./dialogs";
import { Header } from "./Header";
import { Layout } from "./Layout";
import { useModel, useSession } from "./model";
import { PhaseBanner, PhasePage } from "./PhaseNotice";
import { registry } from "./registry";
import { BarItems, StatusBar } from "./StatusBar";
import type { Phase } from "./session";
import { useStore } from "./store";

const POLL_MS = 3000;
const PORTS_POLL_MS = 2000;
const GONE: Phase[] = ["deleted", "revoked"];
const ENDED: Phase[] = [...GONE, "signed_out"];

export function Workbench() {
  const { documents, terminals, timeline, side, ports, contacts, classwork } = useModel();
  const session = useSession();
  useStore(side);
  const link = useEvents((event) => {
    session.handle(event);
    timeline.handle(event);
    ports.handle(event);
    classwork.handle(event);
    if (event.type === "sandbox.restored" && event.id === session.id) terminals.restored();
  });
  useEffect(() => session.setLink(link), [session, link]);
  // Activity moves the sleep schedule without an event.
  usePolling(() => session.refresh(), POLL_MS, !ENDED.includes(session.phase));
  usePolling(() => terminals.refresh(), PORTS_POLL_MS, session.live);
  usePolling(ports.reload, PORTS_POLL_MS, session.live && session.canEdit);
  usePolling(contacts.reload, POLL_MS, session.live && session.isOwner);

  // Once there is work on screen it stays there, whatever becomes of the sandbox.
  const showWork = GONE.includes(session.phase)
    ? documents.hasUnsaved
    : session.wasLive || side.wasUsed;
  return (
    <div className="workbench">
      <Header />
      <main className="workbench-main">
        <SleepWarning>{showWork && <PhaseBanner />}</SleepWarning>
        {session.state.sandbox && <AccessNotice sandbox={session.state.sandbox} />}
        {session.live && session.state.sandbox && <SetupNotice sandbox={session.state.sandbox} />}
        <MemoryNotice />
        <BarItems items={registry.notices()} />
        {showWork ? <Layout /> : <PhasePage />}
      </main>
      <StatusBar />
      <Dialogs />
    </div>
  );
}
