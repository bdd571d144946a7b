import { CalendarClock } from "lucide-react";
import { useId, useState } from "react";
import { api } from "../../api/client";
import { ask } from "../../ui/ask";
import { FormDialog } from "../../ui/Dialog";
import type { MenuItem } from "../../ui/Menu";
import { toast } from "../../ui/toasts";
import type { Assignment, Classroom, WorkSummary } from "../api";
import { ClassTime, clockValue, TimeInput, zoneName } from "../time";
import { inWork } from "./work";

export function extensionItem(
  work: WorkSummary,
  { time_zone }: Classroom,
  { due_at }: Assignment,
): MenuItem {
  return {
    label: work.extended_to ? "Change extension" : "Give an extension",
    icon: CalendarClock,
    detail: due_at ? undefined : "No deadline",
    disabled: !due_at,
    onSelect: () =>
      due_at &&
      ask((done) => <ExtensionDialog work={work} dueAt={due_at} zone={time_zone} onClose={done} />),
  };
}

interface ExtensionProps {
  work: WorkSummary;
  dueAt: string;
  zone: string;
  onClose(): void;
}

function ExtensionDialog({ work, dueAt, zone, onClose }: ExtensionProps) {
  const id = useId();
  const [until, setUntil] = useState(clockValue(work.extended_to ?? dueAt, zone));
  const [removes, setRemoves] = useState(false);

  async function save() {
    const extended_to = removes ? null : until;
    await api.PATCH("/api/v1/work/{work_id}", { ...inWork(work.id), body: { extended_to } });
    toast(removes ? `Removed ${work.name}'s extension` : `Extended ${work.name}'s deadline`);
  }

  return (
    <FormDialog
      title={`Extension for ${work.name}`}
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <p className="muted">
        The class's deadline is <ClassTime at={dueAt} zone={zone} />. Work that is handed in by the
        new one is on time, even if it was marked late.
      </p>
      <div className="field">
        <label htmlFor={id}>New deadline</label>
        <TimeInput id={id} required disabled={removes} value={until} onChange={setUntil} />
        <p className="field-hint">{zoneName(zone)} time</p>
      </div>
      {work.extended_to && (
        <label className="checkbox">
          <input type="checkbox" onChange={(event) => setRemoves(event.target.checked)} />
          Remove the extension
        </label>
      )}
    </FormDialog>
  );
}
