import { Info, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Sandbox } from "../dashboard/sandboxes";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../workbench/Notice";
import { SandboxStorage } from "../workbench/storage";
import { BuildLog } from "./BuildLog";

/** Says, until it is dismissed, what a sandbox's set-up ignored or could not do. */
export function SetupNotice({ sandbox: { id, setup, problem } }: { sandbox: Sandbox }) {
  const storage = new SandboxStorage(id);
  const [isSeen, setSeen] = useState(() => storage.read<boolean>("setup-seen"));
  const [showsLog, setShowsLog] = useState(false);
  const failure = problem?.code === "setup_failed" ? problem.detail : undefined;
  if (isSeen || !setup?.is_done || !(failure || setup.notes.length)) return null;

  function dismiss() {
    setSeen(true);
    storage.write("setup-seen", true);
  }

  return (
    <>
      <Notice
        icon={failure ? TriangleAlert : Info}
        title="devcontainer.json"
        detail={[failure, ...setup.notes].join(" ")}
        tone={failure ? "warning" : undefined}
      >
        <Button small onClick={() => setShowsLog(true)}>
          Show the log
        </Button>
        <Button small onClick={dismiss}>
          Dismiss
        </Button>
      </Notice>
      {showsLog && (
        <Dialog title="Set-up log" className="wide-dialog" onClose={() => setShowsLog(false)}>
          <BuildLog id={setup.build_id} />
        </Dialog>
      )}
    </>
  );
}
