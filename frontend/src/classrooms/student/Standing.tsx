import { formatPoints } from "../../classwork/TestList";
import { RelativeTime } from "../../pages/RelativeTime";
import { useNow } from "../../workbench/clock";
import type { Assignment, AssignmentProps } from "../api";
import { ClassTime } from "../time";

function stateOf({ work, accepts_late }: Assignment, isPast: boolean): [string, string] {
  if (work?.returned) {
    const { score, max_score } = work.returned.marks;
    const marks = score === null ? "" : `: ${formatPoints(score)} / ${formatPoints(max_score)}`;
    return [`Returned${marks}`, "success"];
  }
  if (work?.submission)
    return work.submission.is_late ? ["Submitted late", "warning"] : ["Submitted", "success"];
  if (isPast) return [accepts_late ? "Overdue" : "Closed", "warning"];
  return work && work.status !== "not_started" ? ["In progress", "accent"] : ["Not started", ""];
}

/** Where a student is with an assignment, and when it is due for them. */
export function Standing({ classroom, assignment }: Omit<AssignmentProps, "onChanged">) {
  const { work } = assignment;
  const due = work?.due_at ?? assignment.due_at;
  const isPast = useNow() >= (due ? Date.parse(due) : Infinity);
  const [state, tone] = stateOf(assignment, isPast);
  return (
    <p className="class-actions muted">
      <span className={`tag ${tone}`}>{state}</span>
      {due ? (
        <span>
          Due <ClassTime at={due} zone={classroom.time_zone} />
          {due !== assignment.due_at && ", with your extension"}
          {!isPast && (
            <>
              {" "}
              (<RelativeTime at={due} />)
            </>
          )}
        </span>
      ) : (
        "No deadline"
      )}
    </p>
  );
}
