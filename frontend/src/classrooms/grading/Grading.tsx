import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { SelectField } from "../../ui/Field";
import type { AssignmentProps, WorkSummary } from "../api";
import { type ClassProps, WithStudents } from "../live/WithStudents";
import { ClassActions } from "./ClassActions";
import { Student } from "./Student";
import { StudentList } from "./StudentList";
import "./grading.css";

const FILTERS = {
  Everyone: () => true,
  Submitted: (work) => work.submission !== null,
  "To mark": (work) => work.needs_marking || work.submission?.state === "failed",
  "Late work": (work) => Boolean(work.submission?.is_late || work.has_later_submission),
  "Not returned": (work) => work.returned_at === null,
  "Not submitted": (work) => work.submission === null,
} satisfies Record<string, (work: WorkSummary) => boolean>;

type Filter = keyof typeof FILTERS;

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
  const [filter, setFilter] = useState<Filter>("Everyone");
  const summary = everyone.find(({ id }) => id === chosenId) ?? everyone[0];
  // The one who is being marked stays in the list until the teacher moves on.
  const listed = everyone.filter((work) => work === summary || FILTERS[filter](work));
  const desk = useDistanceFromTop();

  function choose(id: string) {
    setChosenId(id);
    const url = new URL(location.href);
    url.searchParams.set("student", id);
    history.replaceState(history.state, "", url);
  }

  function narrow(to: Filter) {
    setFilter(to);
    const first = everyone.find(FILTERS[to]);
    if (first && summary && !FILTERS[to](summary)) choose(first.id);
  }

  /** Undefined at the end of the list. */
  function stepper(by: number) {
    const to = summary && listed[listed.indexOf(summary) + by];
    return to && (() => choose(to.id));
  }

  useStepKeys((by) => stepper(by)?.());

  return (
    <div className="grading">
      <ClassActions {...props} />
      <div ref={desk} className="panel grading-desk">
        <div className="grading-side">
          <SelectField
            label="Show"
            value={filter}
            onChange={(event) => narrow(event.target.value as Filter)}
          >
            {Object.entries(FILTERS).map(([name, test]) => (
              <option key={name} value={name}>
                {name} ({everyone.filter(test).length})
              </option>
            ))}
          </SelectField>
          <StudentList everyone={listed} chosenId={summary?.id} onChoose={choose} />
        </div>
        {summary && (
          <Student {...props} summary={summary} onPrevious={stepper(-1)} onNext={stepper(1)} />
        )}
      </div>
    </div>
  );
}

/** Sets `--top` on an element, so that it can fill the window below whatever banners there are. */
function useDistanceFromTop() {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const top = (ref.current?.getBoundingClientRect().top ?? 0) + scrollY;
    ref.current?.style.setProperty("--top", `${Math.ceil(top)}px`);
  });
  return ref;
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
  // A plain effect runs after the paint, so the keys would be dead while the list already shows.
  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
