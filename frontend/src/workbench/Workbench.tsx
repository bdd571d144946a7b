import { useEffect } from "react";
import { useEvents } from "../events/useEvents";
import { SleepWarning } from "../sleep/SleepWarning";
import { usePolling } from "../ui/usePolling";
import { Header } from "./Header";
import { Layout } from "./Layout";
import { useModel, useSession } from "./model";
import { PhaseBanner, PhasePage } from "./PhaseNotice";
import { StatusBar } from "./StatusBar";
import type { Phase } from "./session";
import { useStore } from "./store";

const POLL_MS = 3000;
const ENDED: Phase[] = ["deleted", "signed_out"];

export function Workbench() {
  const { documents, terminals, timeline } = useModel();
  const session = useSession();
  const timelineOpen = useStore(timeline).open;
  const link = useEvents((event) => {
    session.handle(event);
    timeline.handle(event);
    if (event.type === "sandbox.restored" && event.id === session.id) void terminals.sync();
  });
  useEffect(() => session.setLink(link), [session, link]);
  // Activity moves the sleep schedule without an event.
  usePolling(() => session.refresh(), POLL_MS, !ENDED.includes(session.phase));

  // Once there is work on screen it stays there, whatever becomes of the sandbox.
  const showWork =
    session.phase === "deleted" ? documents.hasUnsaved : session.wasLive || timelineOpen;
  return (
    <div className="workbench">
      <Header />
      <main className="workbench-main">
        <SleepWarning>{showWork && <PhaseBanner />}</SleepWarning>
        {showWork ? <Layout /> : <PhasePage />}
      </main>
      <StatusBar />
    </div>
  );
}
