import { GraduationCap, PencilRuler } from "lucide-react";
import { api, body } from "../api/client";
import {
  type Assignment,
  assignmentPath,
  type Classroom,
  inAssignment,
  inClassroom,
} from "../classrooms/api";
import { browserZone, formatTime } from "../classrooms/time";
import { useBusy } from "../dashboard/useBusy";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { attempt } from "../ui/toasts";
import { saveEdits } from "../workbench/lifecycle";
import { type Model, useModel } from "../workbench/model";
import { Notice } from "../workbench/Notice";

function BackLink({ assignment }: { assignment: Assignment }) {
  return (
    <a className="button small" href={assignmentPath(assignment)}>
      Back to the assignment
    </a>
  );
}

async function preview(model: Model, assignment: Assignment): Promise<void> {
  const question = {
    title: "Replace your last preview?",
    body: "The new one has this sandbox’s files as they are now. What you did in the last one is lost.",
    action: "Replace",
    danger: true,
  };
  if (assignment.work?.sandbox && !(await confirm(question))) return;
  await attempt("Could not make the preview", async () => {
    await saveEdits(model);
    const params = { ...inAssignment(assignment.id).params, query: { wait: false } };
    const made = await body(api.POST("/api/v1/assignments/{assignment_id}/preview", { params }));
    if (made.work?.sandbox) location.assign(`/s/${made.work.sandbox.id}`);
  });
}

/** In the sandbox where an assignment is prepared. */
export function SourceNotice({ assignment }: { assignment: Assignment }) {
  const model = useModel();
  const [busy, whileBusy] = useBusy();
  const at = assignment.setup?.published?.published_at;
  const detail = at
    ? `Published ${formatTime(at, browserZone())}. Students get later changes when you push a fix.`
    : "It is not published yet.";
  return (
    <Notice icon={PencilRuler} title={`You are preparing ${assignment.title}.`} detail={detail}>
      <Button small busy={busy} onClick={() => whileBusy(preview(model, assignment))}>
        Preview as a student
      </Button>
      <BackLink assignment={assignment} />
    </Notice>
  );
}

export function PreviewNotice(props: { classroom: Classroom; assignment: Assignment }) {
  const { classroom, assignment } = props;
  const { classwork, session } = useModel();
  const [busy, whileBusy] = useBusy();
  const options = { ...inClassroom(classroom.id), body: { sandbox: session.id, reveal: false } };
  const present = () =>
    attempt("Could not present the sandbox", async () => {
      await api.PUT("/api/v1/classrooms/{classroom_id}/presentation", options);
      await classwork.reload();
    });
  return (
    <Notice
      icon={GraduationCap}
      title="This is your preview."
      detail="It is what a student gets. Changes here do not reach the handout."
    >
      {!classroom.presentation && (
        <Button small busy={busy} onClick={() => whileBusy(present())}>
          Present to the class
        </Button>
      )}
      <BackLink assignment={assignment} />
    </Notice>
  );
}
