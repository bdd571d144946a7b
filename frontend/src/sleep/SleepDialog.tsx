import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { readLimits } from "../dashboard/sandboxes";
import { isMicroVm } from "../runtimes/runtimes";
import { FormDialog } from "../ui/Dialog";
import { SelectField } from "../ui/Field";
import { DAY_S, exactDuration, HOUR_S, MINUTE_S } from "./durations";
import "./sleep.css";

type Idle = Schemas["Idle"];

interface SleepDialogProps {
  sandbox: Schemas["Sandbox"];
  onChanged(): Promise<void>;
  onClose(): void;
}

const MINUTES = [1, 5, 10, 30].map((count) => count * MINUTE_S);
const HOURS = [1, 4, 12].map((count) => count * HOUR_S);
const DAYS = [1, 7, 30].map((count) => count * DAY_S);
const STEPS: { field: keyof Idle; label: string; hint: string; times: number[] }[] = [
  {
    field: "pause_after_s",
    label: "Pause after",
    hint: "Programs freeze, and carry on at the next use.",
    times: [...MINUTES, ...HOURS],
  },
  {
    field: "stop_after_s",
    label: "Stop after",
    hint: "Programs end. Files are kept.",
    times: [...MINUTES, ...HOURS, ...DAYS],
  },
  {
    field: "archive_after_s",
    label: "Archive after",
    hint: "The disk leaves the host, so waking takes longer.",
    times: [...HOURS, ...DAYS],
  },
];
const MICROVM_STOP = "Programs are saved with the files, and carry on at the next use.";
const NEVER = "never";
const UNCHANGED = "unchanged";
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const secondsOf = (choice: string) => (choice === NEVER ? null : Number(choice));

/** Sets when an idle sandbox sleeps, and whether it is deleted after a lifetime. */
export function SleepDialog({ sandbox, onChanged, onClose }: SleepDialogProps) {
  const { id, expires_at } = sandbox;
  const defaults = useLoad(readLimits).data?.idle;
  const [idle, setIdle] = useState(sandbox.idle);
  const [lifetime, setLifetime] = useState(expires_at ? UNCHANGED : NEVER);

  async function save() {
    // Left to the server's times, it follows them if they change. A lifetime turns those off.
    const isDefault =
      lifetime === NEVER && STEPS.every(({ field }) => idle[field] === defaults?.[field]);
    await api.PATCH("/api/v1/sandboxes/{sandbox_id}", {
      params: { path: { sandbox_id: id } },
      body: {
        idle: isDefault ? null : idle,
        lifetime_s: lifetime === UNCHANGED ? undefined : secondsOf(lifetime),
      },
    });
    await onChanged();
  }

  return (
    <FormDialog
      title="Sleep and lifetime"
      className="sleep-dialog"
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <p className="muted">
        Each time counts from the last typing, API call, visit to a preview or busy CPU in{" "}
        {sandbox.name}. An open tab does not keep it awake.
      </p>
      {STEPS.map(({ field, label, hint, times }) => (
        <SelectField
          key={field}
          label={label}
          hint={field === "stop_after_s" && isMicroVm(sandbox) ? MICROVM_STOP : hint}
          value={idle[field] ?? NEVER}
          onChange={({ target }) => setIdle({ ...idle, [field]: secondsOf(target.value) })}
        >
          {choices(times, sandbox.idle[field], defaults?.[field]).map((seconds) => (
            <option key={seconds} value={seconds ?? NEVER}>
              {seconds === null ? "Never" : exactDuration(seconds)}
              {seconds === defaults?.[field] && " (default)"}
            </option>
          ))}
        </SelectField>
      ))}
      <hr />
      <SelectField
        label="Delete"
        hint="In use or not, with its files and checkpoints."
        value={lifetime}
        onChange={({ target }) => setLifetime(target.value)}
      >
        <option value={NEVER}>Never</option>
        {expires_at && (
          <option value={UNCHANGED}>{dateAndTime.format(new Date(expires_at))}</option>
        )}
        {[30 * MINUTE_S, ...HOURS, ...DAYS].map((seconds) => (
          <option key={seconds} value={seconds}>
            {exactDuration(seconds)} from now
          </option>
        ))}
      </SelectField>
    </FormDialog>
  );
}

/** The round times, any others that are in force, and never. */
function choices(round: number[], ...inForce: (number | null | undefined)[]): (number | null)[] {
  const all = new Set([...round, ...inForce.filter((time) => typeof time === "number")]);
  return [...[...all].sort((a, b) => a - b), null];
}
