import { Box, GitFork, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "../ui/Button";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import type { Contributions } from "../workbench/registry";
import { ForkTag } from "./ForkTag";
import { useForkStart } from "./forkStart";
import { aboutOf, isMicroVm, labelOf } from "./runtimes";
import "./runtimes.css";

/** The layout's storage is copied to forks, so this holds the id of the fork that it is about. */
const SEEN = "fork-start-seen";

function RuntimeStatus() {
  const { sandbox } = useSession().state;
  if (!sandbox) return null;
  return (
    <span className="status-button runtime-status" title={aboutOf(sandbox.runtime)}>
      <Box size={13} aria-hidden />
      {labelOf(sandbox.runtime)}
    </span>
  );
}

/** What its owner must know about a start that succeeded, by the problem's code. */
const LOSSES: Record<string, string> = {
  memory_not_restored: "Its programs did not resume",
  recovered_from_backup: "This sandbox was recovered from its backup",
};

function StartNotice() {
  const { live, state } = useSession();
  if (!live) return null;
  const problem = state.sandbox?.problem;
  const title = problem && LOSSES[problem.code];
  if (title) return <Loss key={problem.detail} title={title} detail={problem.detail} />;
  return isMicroVm(state.sandbox) ? <ForkNotice /> : null;
}

function Loss({ title, detail }: { title: string; detail: string }) {
  const [isSeen, setSeen] = useState(false);
  if (isSeen) return null;
  return (
    <Notice icon={TriangleAlert} tone="warning" title={title} detail={detail}>
      <Button small onClick={() => setSeen(true)}>
        Dismiss
      </Button>
    </Notice>
  );
}

/** Shown on the first visit. The tag in the status bar goes on saying it. */
function ForkNotice() {
  const { session, storage } = useModel();
  const start = useForkStart();
  const [isSeen, setSeen] = useState(() => storage.read(SEEN) === session.id);
  const isKnown = start !== null;
  useEffect(() => {
    if (isKnown) storage.write(SEEN, session.id);
  }, [isKnown, storage, session]);
  if (isSeen || !start) return null;
  return (
    <Notice icon={GitFork} title={start.title} detail={start.detail}>
      <Button small onClick={() => setSeen(true)}>
        Dismiss
      </Button>
    </Notice>
  );
}

export default {
  statusItems: [
    { id: "fork-start", order: 189, View: ForkTag },
    { id: "runtime", order: 190, View: RuntimeStatus },
  ],
  notices: [{ id: "start", order: 20, View: StartNotice }],
} satisfies Contributions;
