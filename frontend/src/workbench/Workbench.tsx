import { useEffect } from "react";
import { useEvents } from "../events/useEvents";
import { Header } from "./Header";
import { Layout } from "./Layout";
import { useModel, useSession } from "./model";
import { PhaseBanner, PhasePage } from "./PhaseNotice";
import { StatusBar } from "./StatusBar";

export function Workbench() {
  const { documents } = useModel();
  const session = useSession();
  const link = useEvents((event) => session.handle(event));
  useEffect(() => session.setLink(link), [session, link]);

  // Once there is work on screen it stays there, whatever becomes of the sandbox.
  const showWork = session.phase === "deleted" ? documents.hasUnsaved : session.wasLive;
  return (
    <div className="workbench">
      <Header />
      <main className="workbench-main">
        {showWork ? (
          <>
            <PhaseBanner />
            <Layout />
          </>
        ) : (
          <PhasePage />
        )}
      </main>
      <StatusBar />
    </div>
  );
}
