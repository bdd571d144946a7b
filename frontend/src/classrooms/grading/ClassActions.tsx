import { BookOpenCheck, Download, FileArchive, RefreshCw, Send, Sheet } from "lucide-react";
import { api, body } from "../../api/client";
import { ask } from "../../ui/ask";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { useMenu } from "../../ui/Menu";
import { plural } from "../../ui/plural";
import { Spinner } from "../../ui/Spinner";
import { attempt, toast } from "../../ui/toasts";
import { inAssignment, type WorkSummary } from "../api";
import type { ClassProps } from "../live/WithStudents";
import { download } from "./download";
import { GradebookDialog } from "./GradebookDialog";

const isWaiting = (work: WorkSummary) => work.submission?.state === "waiting";

/** How far grading has come, and what is done to the whole class at once. */
export function ClassActions({ classroom, assignment, everyone, reload }: ClassProps) {
  const count = (test: (work: WorkSummary) => unknown) => everyone.filter(test).length;
  const submitted = count((work) => work.submission);
  const unmarked = count((work) => work.needs_marking);
  const waiting = count(isWaiting);
  const ready = count((work) => work.score !== null && !isWaiting(work));
  const facts = [
    `${submitted} of ${everyone.length} submitted`,
    unmarked > 0 && `${unmarked} to mark`,
    `${count((work) => work.returned_at)} returned`,
  ];

  const base = `/api/v1/assignments/${assignment.id}`;
  const [opener, menu] = useMenu("Export", [
    { label: "Grades as CSV", icon: Sheet, onSelect: () => download(`${base}/grades`) },
    {
      label: "Grades of all assignments as CSV",
      icon: Sheet,
      onSelect: () => download(`/api/v1/classrooms/${classroom.id}/grades`),
    },
    {
      label: "Fill in my gradebook",
      icon: BookOpenCheck,
      onSelect: () => ask((done) => <GradebookDialog assignment={assignment} onClose={done} />),
    },
    { label: "All work as a zip", icon: FileArchive, onSelect: () => download(`${base}/zip`) },
  ]);

  async function regradeAll() {
    const question = {
      title: "Regrade everybody?",
      body: "The tests run again as they are now. Your comments and the points that you set stay.",
      action: "Regrade all",
    };
    if (!(await confirm(question))) return;
    await attempt("Could not regrade", () =>
      api.POST("/api/v1/assignments/{assignment_id}/regrade", inAssignment(assignment.id)),
    );
    await reload();
  }

  async function returnAll() {
    const left = everyone.length - ready;
    const sentences = [
      "Each gets their score, each test's points and your comments. This cannot be taken back.",
      unmarked > 0 && `You have not yet given your own points to ${plural(unmarked, "student")}.`,
      left > 0 &&
        `This leaves out ${plural(left, "student")} with no score, or still being graded.`,
    ];
    const question = {
      title: `Return the work of ${plural(ready, "student")}?`,
      body: sentences.filter(Boolean).join(" "),
      action: "Return all",
    };
    if (!(await confirm(question))) return;
    const done = await attempt("Could not return the work", () =>
      body(api.POST("/api/v1/assignments/{assignment_id}/return", inAssignment(assignment.id))),
    );
    if (done) toast(`Returned the work of ${plural(done.count, "student")}`);
    await reload();
  }

  return (
    <div className="grading-bar">
      <p className="muted">{facts.filter(Boolean).join(" · ")}</p>
      {waiting > 0 && <Spinner label={`Grading ${plural(waiting, "submission")}`} />}
      <div className="grading-buttons">
        <Button icon={RefreshCw} disabled={submitted === 0} onClick={regradeAll}>
          Regrade all
        </Button>
        <Button icon={Download} {...opener}>
          Export
        </Button>
        {menu}
        <Button icon={Send} disabled={ready === 0} onClick={returnAll}>
          Return all
        </Button>
      </div>
    </div>
  );
}
