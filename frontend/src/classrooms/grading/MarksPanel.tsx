import { CircleAlert, Send, Undo2 } from "lucide-react";
import { useState } from "react";
import { formatPoints, MANUAL, type ShownTest, TestList } from "../../classwork/TestList";
import { useBusy } from "../../dashboard/useBusy";
import { RelativeTime } from "../../pages/RelativeTime";
import { Button, IconButton } from "../../ui/Button";
import { toast } from "../../ui/toasts";
import type { Comment, Marks, SubmissionDetail, Work } from "../api";
import { CommentForm, Comments } from "./Comments";
import type { Marking } from "./marking";
import "./marks.css";

const MOST_POINTS = 100_000;

/** The score, each test's points, and the comments that are about no file in view. */
export function MarksPanel({ desk, shown }: { desk: Marking; shown: SubmissionDetail | null }) {
  const { work, amend } = desk;
  const [isReturning, whileReturning] = useBusy();
  if (!work.marks) return null;
  const { score, max_score, is_overridden, tests } = work.marks;
  const inView = new Set(shown?.changes.map(({ path }) => path));
  const isStale = hasChangedSinceReturn(work, work.marks);

  const pointsOf = (test: ShownTest) => (
    <Points
      label={`Points for ${test.key === MANUAL ? "your own marking" : test.name}`}
      value={test.points}
      most={test.max_points}
      isOverridden={test.key !== MANUAL && test.is_overridden}
      onSave={(points) => amend({ points: { [test.key]: points } })}
    />
  );

  return (
    <section className="grading-marks" aria-label="Marks">
      <header>
        <Points
          label="Score"
          value={score}
          most={max_score}
          isOverridden={is_overridden}
          onSave={(score) => amend({ score })}
        />
        <Button
          variant={!work.returned || isStale ? "primary" : "default"}
          icon={Send}
          busy={isReturning}
          disabled={work.submission?.state === "waiting"}
          onClick={() => whileReturning(desk.giveBack())}
        >
          {work.returned ? "Return again" : "Return"}
        </Button>
        <p className="muted" role="status">
          {is_overridden && "You set this score in place of the sum. "}
          {work.returned ? (
            <>
              Returned <RelativeTime at={work.returned.at} />.{" "}
              {isStale && <span className="tag warning">Changed since</span>}
            </>
          ) : (
            "They see marks and comments once you return it."
          )}
        </p>
      </header>
      <div className="grading-tests">
        {shown && !shown.counts ? (
          <>
            <h3>The tests of the version shown</h3>
            <TestList label="Tests" tests={shown.marks.tests.filter(({ key }) => key !== MANUAL)} />
          </>
        ) : (
          // What the teacher must fill in comes before a long list of tests.
          <TestList
            label="Tests"
            tests={tests.toSorted((a, b) => Number(b.key === MANUAL) - Number(a.key === MANUAL))}
            pointsOf={pointsOf}
          />
        )}
        {tests.length === 0 && <p className="muted">It has no tests. Type a score above.</p>}
      </div>
      <div className="grading-general">
        <Comments
          desk={desk}
          comments={work.comments.filter(({ path }) => !inView.has(path ?? ""))}
          withPlace
        />
        <CommentForm desk={desk} label="Comment" />
      </div>
    </section>
  );
}

function hasChangedSinceReturn({ returned, comments }: Work, marks: Marks): boolean {
  const gist = ({ score, tests }: Marks, said: Comment[]) =>
    JSON.stringify([score, tests.map(({ points }) => points), said.map(({ id }) => id)]);
  return returned !== null && gist(returned.marks, returned.comments) !== gist(marks, comments);
}

interface PointsProps {
  label: string;
  value: number | null;
  most: number;
  isOverridden?: boolean;
  /** Null goes back to what the tests gave. */
  onSave(points: number | null): Promise<boolean>;
}

/** Saves on Enter or on leaving it. More than `most` is allowed, as extra credit. */
function Points({ label, value, most, isOverridden, onSave }: PointsProps) {
  const [draft, setDraft] = useState<string>();

  async function save({ validity }: HTMLInputElement) {
    if (!validity.valid) {
      const detail = `Give a number from 0 to ${formatPoints(MOST_POINTS)}.`;
      return toast(`${label}: not saved`, { detail, icon: CircleAlert });
    }
    if (draft === undefined) return;
    const points = draft === "" ? null : Number(draft);
    if (points === value || (await onSave(points))) {
      setDraft((now) => (now === draft ? undefined : now));
    }
  }

  return (
    <span className="grading-points">
      {isOverridden && (
        <IconButton small icon={Undo2} label={`Reset: ${label}`} onClick={() => onSave(null)} />
      )}
      <input
        className="input"
        type="number"
        min={0}
        max={MOST_POINTS}
        step="any"
        placeholder="–"
        aria-label={label}
        value={draft ?? value ?? ""}
        onChange={(event) => setDraft(event.target.value)}
        onFocus={(event) => event.target.select()}
        onBlur={(event) => save(event.target)}
        // Or scrolling the list would change the points under the pointer.
        onWheel={(event) => event.currentTarget.blur()}
        onKeyDown={(event) => {
          if (event.key === "Enter") void save(event.currentTarget);
          if (event.key === "Escape") setDraft(undefined);
        }}
      />
      <span data-over={value !== null && value > most}>/ {formatPoints(most)}</span>
    </span>
  );
}
