import { Eye, Send } from "lucide-react";
import { useState } from "react";
import { api, body } from "../../api/client";
import { RelativeTime } from "../../pages/RelativeTime";
import { ask } from "../../ui/ask";
import { confirm } from "../../ui/confirm";
import { plural } from "../../ui/plural";
import { ActionButton } from "../ActionButton";
import { classroomPath, inAssignment } from "../api";
import { Card } from "../Card";
import { goTo } from "../forms";
import type { SetupProps } from "./api";
import { PublishDialog } from "./PublishDialog";

export function HandOut(props: SetupProps) {
  const { classroom, assignment, setup, isTeacher, save } = props;
  const [isCopying, setCopying] = useState(false);
  const earlier = assignment.work?.sandbox;
  const at = setup.published?.published_at;
  const students = classroom.settings?.students ?? 0;

  async function preview() {
    const question = {
      title: "Replace your preview?",
      body: "The one that you have is deleted, with whatever you wrote in it.",
      action: "Replace",
      danger: true,
    };
    if (!(await save()) || (earlier && !(await confirm(question)))) return;
    setCopying(true);
    const params = { ...inAssignment(assignment.id).params, query: { wait: false } };
    const made = api.POST("/api/v1/assignments/{assignment_id}/preview", { params });
    const { work } = await body(made.finally(() => setCopying(false)));
    await goTo(`/s/${work?.sandbox?.id}`);
  }

  async function review() {
    if (await save()) void ask((done) => <PublishDialog {...props} onClose={done} />);
  }

  const published = at && (
    <>
      Published <RelativeTime at={at} />. {setup.started} of {plural(students, "student")} started.
      {isTeacher && " Changes to your sandbox reach them when you push a fix."}
    </>
  );
  return (
    <Card title="Hand out" about={published ?? "Students see nothing until you publish."}>
      <div className="class-actions setup-hand-out">
        <ActionButton icon={Eye} failure="Could not make a preview" run={preview}>
          Preview as a student
        </ActionButton>
        {isTeacher && (
          <ActionButton
            variant={at ? "default" : "primary"}
            icon={Send}
            failure="Could not save"
            run={review}
          >
            {at ? "Push a fix" : "Publish"}
          </ActionButton>
        )}
      </div>
      {isCopying && (
        <p className="muted" role="status">
          Copying the sandbox. A large one takes a while…
        </p>
      )}
      {earlier && !isCopying && <a href={`/s/${earlier.id}`}>Open your last preview</a>}
      {at && students === 0 && (
        <p className="banner">
          <span>
            Nobody has joined yet.{" "}
            <a href={`${classroomPath(classroom.id)}?tab=people`}>Let students in</a>
          </span>
        </p>
      )}
    </Card>
  );
}
