import { MemoryStick } from "lucide-react";
import { formatBytes, MEGABYTE } from "../dashboard/size";
import { Button } from "../ui/Button";
import { usePolling } from "../ui/usePolling";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";

const POLL_MS = 2000;
export const USAGE_HISTORY = "usage-history";

/** Explains the bare "Killed" that a shell prints. */
export function MemoryNotice() {
  const { memory } = useModel();
  const { live, canEdit, state } = useSession();
  const { kill } = useStore(memory);
  usePolling(() => memory.reload(), POLL_MS, live && canEdit);
  if (!kill || !state.sandbox) return null;
  const limit = formatBytes(state.sandbox.memory_mb * MEGABYTE);
  const victim = kill.victim ? `“${kill.victim.program.slice(0, 60)}”` : "its largest program";
  return (
    <Notice
      icon={MemoryStick}
      tone="warning"
      title="Out of memory"
      detail={
        `The sandbox used all of its ${limit}, so ${victim} was killed. Stop what you do not need, ` +
        "work on less data at a time, or save it as a template and make a larger sandbox from that."
      }
    >
      <Button small popoverTarget={USAGE_HISTORY} popoverTargetAction="show">
        Show what uses memory
      </Button>
      <Button small onClick={() => memory.dismiss()}>
        Dismiss
      </Button>
    </Notice>
  );
}
