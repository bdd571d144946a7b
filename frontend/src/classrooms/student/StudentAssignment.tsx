import { Feedback } from "../../classwork/Feedback";
import { TestList } from "../../classwork/TestList";
import { Markdown } from "../../markdown/Markdown";
import { type AssignmentProps, classroomPath, type Submission } from "../api";
import { Card } from "../Card";
import { PageHeader } from "../PageHeader";
import { Presentation } from "../Presentation";
import { ClassTime } from "../time";
import { Standing } from "./Standing";
import { StartButton } from "./StartButton";

export function StudentAssignment(props: AssignmentProps) {
  const { classroom, assignment } = props;
  const { title, instructions, tests, work, due_at, accepts_late } = assignment;
  const zone = classroom.time_zone;
  const unmarked = tests.map((test) => ({
    ...test,
    max_points: test.points,
    points: null,
    outcome: null,
    message: "",
  }));
  const atDeadline = `If you submit nothing by the deadline, your work is collected as it is. Late work is ${accepts_late ? "taken, and marked as late" : "not taken"}.`;

  return (
    <div className="class-page">
      <PageHeader
        parent={{ name: classroom.name, href: classroomPath(classroom.id) }}
        title={title}
        actions={<StartButton {...props} />}
      />
      <Standing {...props} />
      <Presentation {...props} />
      <div className="class-columns">
        <div>
          {work?.returned && (
            <Card title="Feedback">
              <Feedback returned={work.returned} zone={zone} />
            </Card>
          )}
          <Card
            title="Instructions"
            about={!instructions.trim() && "Your teacher wrote none here."}
          >
            {instructions.trim() && <Markdown source={instructions} />}
          </Card>
        </div>
        <div>
          <Card title="Submissions" about={due_at && atDeadline}>
            {work?.submissions.length ? (
              <ul className="plain-list">
                {work.submissions.map((each) => (
                  <Submitted key={each.id} submission={each} zone={zone} />
                ))}
              </ul>
            ) : (
              <p>None yet. You submit from your sandbox.</p>
            )}
          </Card>
          {tests.length > 0 && !work?.returned && (
            <Card title="Points">
              <TestList label="Points" tests={work?.marks?.tests ?? unmarked} />
            </Card>
          )}
        </div>
      </div>
    </div>
  );
}

function Submitted({ submission, zone }: { submission: Submission; zone: string }) {
  const { at, is_automatic, is_late, counts, problem } = submission;
  return (
    <li className="class-actions">
      <ClassTime at={at} zone={zone} />
      {is_automatic && <span className="tag">Automatic</span>}
      {is_late && <span className="tag warning">Late</span>}
      {counts && <span className="tag success">Counts</span>}
      {problem && <span className="field-error">{problem}</span>}
    </li>
  );
}
