import { useEffect, useEffectEvent, useState } from "react";
import type { AssignmentProps } from "../api";
import { type ClassProps, WithStudents } from "../live/WithStudents";
import { ClassActions } from "./ClassActions";
import { Student } from "./Student";
import { StudentList } from "./StudentList";
import "./grading.css";

/** Goes through the submissions, a student at a time. */
export function Grading(props: AssignmentProps) {
  return <WithStudents {...props}>{(all) => <Class {...all} />}</WithStudents>;
}

function Class(props: ClassProps) {
  const { everyone } = props;
  const [chosenId, setChosenId] = useState(() => {
    const named = new URLSearchParams(location.search).get("student");
    return named ?? (everyone.find((work) => work.submission) ?? everyone[0])?.id;
  });
  const index = Math.max(
    0,
    everyone.findIndex(({ id }) => id === chosenId),
  );
  const summary = everyone[index];

  function choose(id: string) {
    setChosenId(id);
    const url = new URL(location.href);
    url.searchParams.set("student", id);
    history.replaceState(history.state, "", url);
  }

  /** Undefined at the end of the list. */
  function stepper(by: number) {
    const to = everyone[index + by];
    return to && (() => choose(to.id));
  }

  useStepKeys((by) => stepper(by)?.());

  return (
    <div className="grading">
      <ClassActions {...props} />
      <div className="panel grading-desk">
        <StudentList everyone={everyone} chosenId={summary?.id} onChoose={choose} />
        {summary && (
          <Student {...props} summary={summary} onPrevious={stepper(-1)} onNext={stepper(1)} />
        )}
      </div>
    </div>
  );
}

function useStepKeys(step: (by: number) => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { target, key, ctrlKey, metaKey, altKey } = event;
    const by = { j: 1, k: -1 }[key.toLowerCase()];
    if (!by || ctrlKey || metaKey || altKey || !(target instanceof HTMLElement)) return;
    if (target.closest("dialog, textarea, input:not([type=number])")) return;
    event.preventDefault();
    // Points are saved as their field loses the focus, which removing it would not do.
    if (target instanceof HTMLInputElement) target.blur();
    step(by);
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
