import type { Comment, Returned } from "../classrooms/api";
import { browserZone, ClassTime } from "../classrooms/time";
import { formatPoints, TestList } from "./TestList";
import "./feedback.css";

interface FeedbackProps {
  returned: Returned;
  /** The classroom's time zone. Without it, the reader's. */
  zone?: string;
  /** Shows the place that a comment is about. `path` is relative to the project's folder. */
  onOpen?(path: string, line: number | null): void;
}

/** What a teacher gave back: the score, the comments and each test's points. */
export function Feedback({ returned, zone = browserZone(), onOpen }: FeedbackProps) {
  const { at, marks, comments } = returned;
  return (
    <div className="feedback">
      <div className="feedback-score">
        {marks.score === null ? (
          <p>No score was given</p>
        ) : (
          <p>
            <strong>{formatPoints(marks.score)}</strong> out of {formatPoints(marks.max_score)}
          </p>
        )}
        <p className="muted">
          Returned <ClassTime at={at} zone={zone} />
          {marks.is_overridden && ". Your teacher set this total."}
        </p>
      </div>
      {comments.length > 0 && (
        <section>
          <h3>Comments</h3>
          <ul className="feedback-comments" aria-label="Comments">
            {comments.map((comment) => (
              <Remark key={comment.id} comment={comment} onOpen={onOpen} />
            ))}
          </ul>
        </section>
      )}
      {marks.tests.length > 0 && (
        <section>
          <h3>Points</h3>
          <TestList label="Points" tests={marks.tests} />
        </section>
      )}
    </div>
  );
}

function Remark({ comment, onOpen }: { comment: Comment } & Pick<FeedbackProps, "onOpen">) {
  const { author, text, path, line } = comment;
  // In a notebook, the line counts through all the cells, which a student cannot do.
  const place = line && !path?.endsWith(".ipynb") ? `${path}, line ${line}` : path;
  return (
    <li>
      <p className="feedback-about">
        <strong>{author}</strong>
        {path && onOpen && (
          <button type="button" className="file-link" onClick={() => onOpen(path, line)}>
            {place}
          </button>
        )}
        {path && !onOpen && <span className="muted">{place}</span>}
      </p>
      <p className="feedback-text">{text}</p>
    </li>
  );
}
