import type { ReactNode } from "react";
import { api, body } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { Loaded } from "../../pages/Loaded";
import { plural } from "../../ui/plural";
import { type AssignmentProps, inAssignment, type Push, useClassroomEvents } from "../api";
import { Card } from "../Card";
import { ScrollingTable } from "../ScrollingTable";

type Student = Push["students"][number];

/** Those that need the teacher's eye come first. */
const FATES = {
  problem: { tone: "warning", did: "Problem", would: "Could not be read" },
  conflict: { tone: "warning", did: "Conflict", would: "Would conflict" },
  waiting: { tone: "", did: "Waiting", would: "" },
  updated: { tone: "success", did: "Updated", would: "Would update" },
  unchanged: { tone: "", did: "No file to change", would: "No file to change" },
};
type Fate = keyof typeof FATES;
const ORDER = Object.keys(FATES);

function fateOf({ problem, state, files }: Student, isDryRun?: boolean): Fate {
  if (problem) return "problem";
  if (state === "waiting" && !isDryRun) return "waiting";
  if (files.some(({ outcome }) => outcome === "conflict")) return "conflict";
  return files.length > 0 ? "updated" : "unchanged";
}

export function PushResults({ students, isDryRun }: { students: Student[]; isDryRun?: boolean }) {
  if (students.length === 0)
    return <p className="muted">Nobody has started, so there is nothing to merge.</p>;
  const fated = students
    .map((student) => ({ student, fate: fateOf(student, isDryRun) }))
    .sort((a, b) => ORDER.indexOf(a.fate) - ORDER.indexOf(b.fate));
  const count = (wanted: Fate) => fated.filter(({ fate }) => fate === wanted).length;
  const rows = fated.map(({ student, fate }) => [
    student.name,
    <span key="fate" className={`tag ${FATES[fate].tone}`}>
      {isDryRun ? FATES[fate].would : FATES[fate].did}
    </span>,
    <Details key="details" {...student} />,
  ]);
  return (
    <>
      <ScrollingTable
        label="Result for each student"
        headers={["Student", "Result", "Files"]}
        rows={rows}
      />
      <p className="muted" role="status">
        {count("waiting") > 0 &&
          `${count("waiting")} of ${students.length} waiting: a sandbox that sleeps takes the fix when it wakes. `}
        {count("conflict") > 0 &&
          `${plural(count("conflict"), "student")} with a conflict. Their version stays, and yours is put beside it.`}
      </p>
    </>
  );
}

function Details({ files, problem }: Student) {
  const clean = files.filter(({ outcome }) => outcome !== "conflict");
  return (
    <>
      {problem && <p className="field-error">{problem}</p>}
      {files
        .filter(({ outcome }) => outcome === "conflict")
        .map(({ path, conflicts }) => (
          <p key={path}>
            <code>{path}</code> {conflicts?.join(" · ")}
          </p>
        ))}
      {clean.length > 0 && (
        <p className="muted">
          {clean.length > 5
            ? `${plural(clean.length, "file")} updated`
            : clean.map(({ path, outcome }) => `${path} ${outcome}`).join(", ")}
        </p>
      )}
    </>
  );
}

type PushProgressProps = AssignmentProps & { children(results: ReactNode, push: Push): ReactNode };

/** How the latest fix went, kept up to date as sandboxes take it. */
export function PushProgress({ classroom, assignment, children }: PushProgressProps) {
  const push = useLoad(() =>
    body(api.GET("/api/v1/assignments/{assignment_id}/push", inAssignment(assignment.id))),
  );
  useClassroomEvents(classroom.id, push.reload);
  return (
    <Loaded load={push} what="the results of the fix">
      {(data) => children(<PushResults students={data.students} />, data)}
    </Loaded>
  );
}

export function LatestFix(props: AssignmentProps) {
  return (
    <PushProgress {...props}>
      {(results, { students, handout }) =>
        students.length > 0 && (
          <Card title="Latest fix" about={handout.note}>
            {results}
          </Card>
        )
      }
    </PushProgress>
  );
}
