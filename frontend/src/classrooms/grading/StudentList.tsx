import { Check, CircleAlert, PenLine } from "lucide-react";
import { type ComponentType, type KeyboardEvent, useEffect, useRef } from "react";
import { formatPoints } from "../../classwork/TestList";
import { Spinner } from "../../ui/Spinner";
import type { WorkSummary } from "../api";

interface StudentListProps {
  everyone: WorkSummary[];
  chosenId: string | undefined;
  onChoose(id: string): void;
}

export function StudentList({ everyone, chosenId, onChoose }: StudentListProps) {
  const list = useRef<HTMLUListElement>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: it follows the choice.
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    row?.scrollIntoView({ block: "nearest" });
    if (list.current?.contains(document.activeElement)) row?.focus();
  }, [chosenId]);

  function onArrow(event: KeyboardEvent, index: number) {
    const to = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: everyone.length - 1 };
    const work = everyone[to[event.key as keyof typeof to]];
    if (!work) return;
    event.preventDefault();
    onChoose(work.id);
  }

  return (
    <ul ref={list} className="grading-students" aria-label="Students">
      {everyone.map((work, index) => {
        const { id, name, submission, score } = work;
        const [Icon, state] = stateOf(work);
        return (
          <li key={id}>
            <button
              type="button"
              title={`${name}\n${state}`}
              aria-current={id === chosenId || undefined}
              tabIndex={id === chosenId ? 0 : -1}
              onClick={() => onChoose(id)}
              onKeyDown={(event) => onArrow(event, index)}
            >
              <span className={submission ? "truncate" : "truncate muted"}>{name}</span>{" "}
              {submission?.is_late && <span className="tag warning">Late</span>}{" "}
              <span className="grading-score">{score === null ? "–" : formatPoints(score)}</span>{" "}
              <span className="grading-state">
                {Icon && <Icon aria-hidden />}
                <span className="visually-hidden">{state}</span>
              </span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function stateOf(work: WorkSummary): [ComponentType | null, string] {
  const { submission, returned_at, needs_marking } = work;
  if (submission?.state === "waiting") return [Spinner, "Being graded"];
  if (returned_at) return [Check, "Returned"];
  if (submission?.state === "failed") return [CircleAlert, "Could not be graded"];
  if (needs_marking) return [PenLine, "Needs your points"];
  return [null, submission ? "Graded" : "Not submitted"];
}
