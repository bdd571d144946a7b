import { AlarmClock, Hourglass } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { useNow } from "../workbench/clock";
import { focusArea } from "../workbench/focus";
import { useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { countdown, HOUR_S } from "./durations";
import { looming } from "./schedule";

/** Counts down to a stop or a deletion that is near. The warning of a stop replaces `children`. */
export function SleepWarning({ children }: { children?: ReactNode }) {
  const session = useSession();
  const now = useNow();
  const { sandbox } = session.state;
  const step = sandbox && session.phase === sandbox.state && looming(sandbox, now);
  if (!step) return children;

  // A timer is not read out at each tick, as the rest of an alert would be.
  const left = <span role="timer">{countdown(step.at - now)}</span>;
  const button = (label: string, failure: string, act: () => Promise<void>) => (
    <Button
      small
      variant="primary"
      onClick={() => attempt(failure, () => act().then(() => focusArea("terminal")))}
    >
      {label}
    </Button>
  );

  if (step.state === "deleted") {
    const lifetime_s = Math.max(0, Math.round((step.at - now) / 1000)) + HOUR_S;
    return (
      <>
        <Notice
          icon={Hourglass}
          tone="error"
          title={<>This sandbox will be deleted in {left}</>}
          detail="Its lifetime is ending, and its files and checkpoints go with it."
        >
          {session.isOwner &&
            button("Add an hour", "Could not extend it", () => session.edit({ lifetime_s }))}
        </Notice>
        {children}
      </>
    );
  }
  return (
    <Notice
      icon={AlarmClock}
      tone="warning"
      title={<>This sandbox stops in {left}</>}
      detail="It is idle. Its terminals and programs will end, and its files are kept."
    >
      {button("Keep awake", "Could not keep it awake", () => session.keepAwake())}
    </Notice>
  );
}
