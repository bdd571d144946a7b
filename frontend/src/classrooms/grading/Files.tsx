import { ChevronDown, ChevronRight, Equal } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { Loaded } from "../../pages/Loaded";
import { Button } from "../../ui/Button";
import { EmptyState } from "../../ui/EmptyState";
import { plural } from "../../ui/plural";
import { Spinner } from "../../ui/Spinner";
import { Comments } from "./Comments";
import { Diff } from "./Diff";
import { rowsOf } from "./rows";
import type { ShownProps } from "./Versions";

const OPEN_AT_FIRST = 6;
const FILES_AT_ONCE = 100;
const ORDER = ["modified", "added", "deleted"];
const CHANGES = { modified: "Changed", added: "Added", deleted: "Deleted" };
const WITHOUT_LINES = {
  text: "No lines differ.",
  binary: "This file is not text. Open the submission as a fork to see it.",
  too_large: "This file is too large to compare. Open the submission as a fork to see it.",
};

/** Each file that differs from the handout. The handout's own come first. */
export function Files({ desk, shown }: ShownProps) {
  const [most, setMost] = useState(FILES_AT_ONCE);
  const changes = shown.changes.toSorted(
    (a, b) => ORDER.indexOf(a.change) - ORDER.indexOf(b.change),
  );
  if (changes.length === 0) {
    if (shown.state === "waiting")
      return <Spinner label="Grading it. The changes show after that." />;
    if (shown.state === "failed") return null;
    return <EmptyState icon={Equal} title="It is the same as the handout" />;
  }
  return (
    <>
      {changes.slice(0, most).map((file, index) => (
        <File key={file.path} desk={desk} shown={shown} {...file} isFirst={index < OPEN_AT_FIRST} />
      ))}
      {changes.length > most && (
        <Button onClick={() => setMost(most + FILES_AT_ONCE)}>
          Show more ({plural(changes.length - most, "file")} left)
        </Button>
      )}
    </>
  );
}

type FileProps = ShownProps & Schemas["ChangedPath"];

function File({ isFirst, ...props }: FileProps & { isFirst: boolean }) {
  const { desk, path, change } = props;
  const comments = desk.work.comments.filter((comment) => comment.path === path).length;
  const [isOpen, setIsOpen] = useState(isFirst || comments > 0);
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <section className="grading-file" aria-label={path}>
      <h3>
        <button
          type="button"
          aria-expanded={isOpen}
          title={path}
          onClick={() => setIsOpen(!isOpen)}
        >
          <Chevron aria-hidden />
          <span className="truncate">{path}</span> <span className="tag">{CHANGES[change]}</span>{" "}
          {comments > 0 && <span className="tag">{plural(comments, "comment")}</span>}
        </button>
      </h3>
      {isOpen && <Contents {...props} />}
    </section>
  );
}

function Contents({ desk, shown, path }: FileProps) {
  const load = useLoad(async () => {
    const params = { path: { submission_id: shown.id }, query: { path } };
    const file = await body(api.GET("/api/v1/submissions/{submission_id}/diff", { params }));
    return { kind: file.kind, rows: await rowsOf(file) };
  });
  const comments = desk.work.comments.filter((comment) => comment.path === path);
  return (
    <Loaded load={load} what={path}>
      {({ kind, rows }) => {
        const lines = new Set(rows.map((row) => row.after));
        const placeless = comments.filter(({ line }) => !line || !lines.has(line));
        return (
          <>
            <Comments desk={desk} comments={placeless} withPlace />
            {!rows.some((row) => row.kind === "added" || row.kind === "removed") && (
              <p className="grading-note">{WITHOUT_LINES[kind]}</p>
            )}
            {rows.length > 0 && <Diff desk={desk} path={path} rows={rows} comments={comments} />}
            {rows.some((row) => row.cell) && (
              <p className="grading-note">To see the outputs, open the submission as a fork.</p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
