import { ClipboardList } from "lucide-react";
import { EmptyState } from "../../ui/EmptyState";
import { type Assignment, type AssignmentProps, assignmentPath } from "../api";
import { Standing } from "./Standing";
import { StartButton } from "./StartButton";

type StudentAssignmentsProps = Omit<AssignmentProps, "assignment"> & { assignments: Assignment[] };

export function StudentAssignments({ assignments, ...props }: StudentAssignmentsProps) {
  if (assignments.length === 0)
    return (
      <div className="panel">
        <EmptyState icon={ClipboardList} title="You are in. No assignments yet">
          They appear here as soon as your teacher hands them out. Until then, try things out in
          your practice sandbox.
        </EmptyState>
      </div>
    );
  return (
    <ul className="panel class-rows" aria-label="Assignments">
      {assignments.map((assignment) => (
        <li key={assignment.id}>
          <div>
            <h2>
              <a href={assignmentPath(assignment)}>{assignment.title}</a>
            </h2>
            <Standing {...props} assignment={assignment} />
          </div>
          {assignment.work?.returned && (
            <a className="button" href={assignmentPath(assignment)}>
              See feedback
            </a>
          )}
          <StartButton {...props} assignment={assignment} />
        </li>
      ))}
    </ul>
  );
}
