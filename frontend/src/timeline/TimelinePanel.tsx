import { History, Plus, Undo2, X } from "lucide-react";
import { type FormEvent, useRef } from "react";
import { useBusy } from "../dashboard/useBusy";
import { isMicroVm } from "../runtimes/runtimes";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { takeCheckpoint, undoRestore } from "./actions";
import { Changes } from "./Changes";
import { CheckpointList } from "./CheckpointList";
import { mention } from "./labels";
import "./timeline.css";

export default function TimelinePanel() {
  const { timeline, session } = useModel();
  const programs = isMicroVm(session.state.sandbox)
    ? ", and one of yours the running programs"
    : "";
  const { checkpoints, error, chosen } = useStore(timeline);
  return (
    <section className="panel side-panel" aria-label="Timeline" data-area="files">
      <div className="panel-bar">
        <h2 className="panel-title">Timeline</h2>
      </div>
      <NewCheckpoint />
      <UndoOffer />
      {error && (
        <div className="timeline-note" role="alert">
          <p>Could not load the checkpoints. {error}</p>
          <Button small onClick={() => timeline.reload()}>
            Try again
          </Button>
        </div>
      )}
      {!checkpoints && !error && <Spinner label="Loading checkpoints…" />}
      {checkpoints?.length === 0 && (
        <EmptyState icon={History} title="No checkpoints yet">
          A checkpoint holds the whole disk{programs}. Take one before you try something risky.
          Others are taken for you while the disk changes.
        </EmptyState>
      )}
      {!!checkpoints?.length && <CheckpointList checkpoints={checkpoints} />}
      {chosen && <Changes key={chosen.id} checkpoint={chosen} />}
    </section>
  );
}

function NewCheckpoint() {
  const model = useModel();
  const input = useRef<HTMLInputElement>(null);
  const [busy, whileBusy] = useBusy();
  useArea("files", true, { focus: () => input.current?.focus() });

  async function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const name = input.current?.value.trim() ?? "";
    if (!busy && (await whileBusy(takeCheckpoint(model, name)))) form.reset();
  }

  return (
    <form className="timeline-new" onSubmit={submit}>
      <input
        ref={input}
        className="input"
        aria-label="Name of a new checkpoint"
        placeholder="Name a new checkpoint"
        autoComplete="off"
      />
      <IconButton
        type="submit"
        variant="default"
        icon={Plus}
        label="Take a checkpoint"
        busy={busy}
      />
    </form>
  );
}

function UndoOffer() {
  const model = useModel();
  const { restored } = useStore(model.timeline);
  if (!restored) return null;
  return (
    <div className="banner success timeline-undo" role="status">
      <p>Restored {mention(restored.checkpoint)}</p>
      <Button small icon={Undo2} onClick={() => undoRestore(model, restored.undo)}>
        Undo
      </Button>
      <IconButton icon={X} label="Dismiss" small onClick={() => model.timeline.forgetRestore()} />
    </div>
  );
}
