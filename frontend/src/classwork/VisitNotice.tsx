import { Eye, Hand, Users } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { api } from "../api/client";
import type { Work } from "../classrooms/api";
import { useBusy } from "../dashboard/useBusy";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { useModel } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { lowerHand } from "./actions";
import { inWork } from "./classwork";
import { wayBack } from "./wayBack";

const RENEW_MS = 30_000;

type Mode = Work["visitors"][number]["mode"];

const visit = (work: Work, mode: Mode) =>
  api.PUT("/api/v1/work/{work_id}/visit", { ...inWork(work), body: { mode } });

/** For staff in a student's sandbox. The visit lasts while this is on the page. */
export function VisitNotice({ work }: { work: Work }) {
  const model = useModel();
  const { classwork, session, documents } = model;
  const mode = work.visitors.find(({ is_me }) => is_me)?.mode ?? "watch";
  const [busy, whileBusy] = useBusy();
  const [hasLeft, setHasLeft] = useState(false);

  // Not `usePolling`, which rests while the tab is behind the class's grid.
  const renew = useEffectEvent(() => busy || hasLeft || visit(work, mode).catch(() => {}));
  useEffect(() => {
    const timer = setInterval(() => renew(), RENEW_MS);
    return () => clearInterval(timer);
  }, []);

  const change = (to: Mode) =>
    attempt(`Could not ${to} ${work.name}`, async () => {
      await documents.saveAll();
      await visit(work, to);
      await Promise.all([classwork.reload(), session.refresh()]);
    });
  const leave = () =>
    attempt(`Could not leave ${work.name}`, async () => {
      await documents.saveAll();
      await api.DELETE("/api/v1/work/{work_id}/visit", inWork(work));
      setHasLeft(true);
      location.assign(wayBack(classwork).href);
    });

  const isWatching = mode === "watch";
  return (
    <>
      <Notice
        icon={isWatching ? Eye : Users}
        title={`You ${isWatching ? "are watching" : "have joined"} ${work.name}.`}
        detail={`They can see that. ${isWatching ? "Join to type." : "What you type changes their work."}`}
      >
        <Button small busy={busy} onClick={() => whileBusy(change(isWatching ? "join" : "watch"))}>
          {isWatching ? "Join" : "Only watch"}
        </Button>
        <Button small busy={busy} onClick={() => whileBusy(leave())}>
          Leave
        </Button>
      </Notice>
      {work.hand_raised_at && (
        <Notice icon={Hand} tone="warning" title="Their hand is raised." detail={work.question}>
          <Button small onClick={() => lowerHand(model)}>
            Lower hand
          </Button>
        </Notice>
      )}
    </>
  );
}
