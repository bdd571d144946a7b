import type { Submission } from "../classrooms/api";
import { browserZone, ClassTime } from "../classrooms/time";
import { plural } from "../ui/plural";
import { Spinner } from "../ui/Spinner";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import type { WorkProps } from "./AssignmentPanel";
import { useIsOverdue } from "./Deadline";
import { formatPoints, MANUAL, type ShownTest, TestList } from "./TestList";

/** The last run of the visible tests, and what else the work is marked on. */
export function TestRun({ assignment, work }: WorkProps) {
  const { isTesting } = useStore(useModel().classwork);
  const { checked, checked_at } = work;
  const listed = assignment.tests.map(
    ({ points, ...test }): ShownTest =>
      checked?.tests.find(({ key }) => key === test.key) ?? {
        ...test,
        max_points: points,
        points: null,
        outcome: null,
        message: null,
      },
  );
  const visible = listed.filter(({ key, hidden }) => !hidden && key !== MANUAL);
  const others = listed.filter((test) => !visible.includes(test));
  const passed = visible.filter(({ outcome }) => outcome === "passed").length;
  const summary = checked_at ? (
    <>
      <strong>
        {passed} of {plural(visible.length, "test")} passed
      </strong>{" "}
      <span className="muted">
        <ClassTime at={checked_at} zone={browserZone()} />
      </span>
    </>
  ) : (
    <span className="muted">
      Not run yet. {work.is_mine && "Running the tests does not hand anything in."}
    </span>
  );
  return (
    <>
      {visible.length > 0 && (
        <div>
          <p className="assignment-summary" role="status">
            {isTesting ? (
              <span>
                <Spinner /> Running the tests…
              </span>
            ) : (
              summary
            )}
          </p>
          <TestList label="Visible tests" tests={visible} />
        </div>
      )}
      {others.length > 0 && (
        <div>
          <h3>Marked after you submit</h3>
          <TestList label="Marked after you submit" tests={others} />
        </div>
      )}
    </>
  );
}

export function Submissions({ work }: WorkProps) {
  const { submissions, submission: counted, marks, due_at } = work;
  const isOverdue = useIsOverdue(work);
  if (submissions.length === 0) {
    return (
      <p className="muted">
        Nothing is submitted yet.
        {due_at && !isOverdue && " If that is still so at the deadline, the files are collected."}
      </p>
    );
  }
  return (
    <>
      <ul className="assignment-rows" aria-label="Submissions">
        {submissions.map((each) => (
          <Row key={each.id} submission={each} isOnly={submissions.length === 1} />
        ))}
      </ul>
      {counted?.state === "graded" && !!marks?.tests.length && (
        <div>
          <p className="assignment-summary">
            <strong>Tests of the submission that counts</strong>
            {marks.score !== null &&
              `${formatPoints(marks.score)} / ${formatPoints(marks.max_score)}`}
          </p>
          <TestList label="Tests of the submission that counts" tests={marks.tests} />
        </div>
      )}
    </>
  );
}

function Row({ submission, isOnly }: { submission: Submission; isOnly: boolean }) {
  const { at, is_late, is_automatic, counts, state, problem } = submission;
  return (
    <li>
      <p>
        <ClassTime at={at} zone={browserZone()} />
        {is_late && <span className="tag warning">Late</span>}
        {is_automatic && <span className="tag">Collected at the deadline</span>}
        {counts && !isOnly && <span className="tag">Counts</span>}
        {state === "waiting" && <Spinner label="Grading…" />}
      </p>
      {problem && <p className="field-error">{problem}</p>}
    </li>
  );
}
