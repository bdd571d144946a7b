import { Send, Users } from "lucide-react";
import type { ReactNode } from "react";
import { Loaded } from "../../pages/Loaded";
import { EmptyState } from "../../ui/EmptyState";
import { type AssignmentProps, classroomPath, type WorkSummary } from "../api";
import { useClassWork } from "./work";

export interface ClassProps extends AssignmentProps {
  everyone: WorkSummary[];
  reload(): Promise<void>;
}

/** Draws a screen about the whole class, or says why there is nobody to show. */
export function WithStudents({
  children,
  ...props
}: AssignmentProps & { children(props: ClassProps): ReactNode }) {
  const { assignment, classroom } = props;
  const load = useClassWork(assignment);
  if (!assignment.is_published) {
    return (
      <div className="panel">
        <EmptyState icon={Send} title="This assignment is not published">
          Once you publish it, each student and their work show here.
        </EmptyState>
      </div>
    );
  }
  const toClassroom = (
    <a className="button" href={classroomPath(classroom.id)}>
      Go to the classroom
    </a>
  );
  return (
    <Loaded load={load} what="the class">
      {(everyone) =>
        everyone.length > 0 ? (
          children({ ...props, everyone, reload: load.reload })
        ) : (
          <div className="panel">
            <EmptyState icon={Users} title="No students yet" actions={toClassroom}>
              They show here as they join with the code <strong>{classroom.settings?.code}</strong>,
              or once you import a roster.
            </EmptyState>
          </div>
        )
      }
    </Loaded>
  );
}
