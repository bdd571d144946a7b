import { Activity, Hourglass, Moon } from "lucide-react";
import { useState } from "react";
import { useNow } from "../workbench/clock";
import { useSession } from "../workbench/model";
import type { Sandbox } from "../workbench/session";
import { roughDuration } from "./durations";
import { SleepDialog } from "./SleepDialog";
import { hasProcesses, type Step, stepsAhead } from "./schedule";

/** Longer than the gap between two reads of the record, so that steady use shows as steady. */
const RECENT_MS = 10_000;
const CAUSES: Record<Sandbox["last_activity"], string> = {
  typing: "typing",
  api: "API calls",
  cpu: "a busy CPU",
  preview: "a preview",
};
const VERBS: Record<Step["state"], string> = {
  paused: "pauses",
  stopped: "stops",
  archived: "archives",
  deleted: "deleted",
};

/** The status bar's account of what keeps the sandbox awake, and of what comes next. */
export function SleepStatus({ sandbox }: { sandbox: Sandbox }) {
  const session = useSession();
  const now = useNow();
  const [editing, setEditing] = useState(false);

  const idleMs = now - Date.parse(sandbox.last_active_at);
  const cause = CAUSES[sandbox.last_activity];
  const active = session.live && idleMs < RECENT_MS;
  const describe = ({ state, at }: Step) => `${VERBS[state]} in ${roughDuration(at - now)}`;
  const steps = stepsAhead(sandbox);
  const shown = steps.filter(({ state }, index) => index === 0 || state === "deleted");
  const ahead = shown.map(describe);
  if (steps.length === 0 && hasProcesses(sandbox)) ahead.push("never sleeps");
  const details = [`Last kept awake by ${cause}`, ...steps.map(describe)].join(", ");
  const Icon = active ? Activity : sandbox.expires_at ? Hourglass : Moon;

  const content = (
    <>
      <Icon size={13} aria-hidden />
      <span className="sleep-summary">
        <span className="truncate">
          {active ? `Kept awake by ${cause}` : `Idle for ${roughDuration(idleMs)}`}
        </span>
        {ahead.map((text) => (
          <span key={text}> · {text}</span>
        ))}
      </span>
    </>
  );
  if (!session.isOwner)
    return (
      <span className="status-button status-yielding sleep-status" title={details}>
        {content}
      </span>
    );
  return (
    <>
      <button
        type="button"
        className="status-button status-yielding"
        title={`${details}. Click to change the times.`}
        aria-haspopup="dialog"
        onClick={() => setEditing(true)}
      >
        {content}
      </button>
      {editing && (
        <SleepDialog
          sandbox={sandbox}
          onChanged={() => session.refresh()}
          onClose={() => setEditing(false)}
        />
      )}
    </>
  );
}
