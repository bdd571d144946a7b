import { Presentation } from "lucide-react";
import { api, body } from "../api/client";
import { type Classroom, inClassroom } from "../classrooms/api";
import { Button } from "../ui/Button";
import { attempt, toast } from "../ui/toasts";
import { openWaitingTab } from "../ui/waitingTab";
import { useModel } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { wayBack } from "./wayBack";

/** In a tab of its own, so that a student can follow along in theirs. */
async function attend(classroom: Classroom): Promise<void> {
  const tab = openWaitingTab("Opening the presentation…");
  const now = await attempt("Could not open the presentation", () =>
    body(
      api.POST("/api/v1/classrooms/{classroom_id}/presentation/attend", inClassroom(classroom.id)),
    ),
  );
  if (!now?.presentation) return tab?.close();
  const href = `${location.origin}/s/${now.presentation.sandbox_id}`;
  if (tab) tab.location.replace(href);
  else toast("The presentation is ready", { action: { label: "Open", href, newTab: true } });
}

export function PresentationNotice({ classroom }: { classroom: Classroom }) {
  const { classwork, session } = useModel();
  const { presentation } = classroom;
  if (!presentation) return null;
  const isHere = presentation.sandbox_id === session.id;

  if (presentation.is_mine) {
    const stop = () =>
      attempt("Could not stop presenting", async () => {
        const options = inClassroom(classroom.id);
        await api.DELETE("/api/v1/classrooms/{classroom_id}/presentation", options);
        await classwork.reload();
      });
    return (
      <Notice
        icon={Presentation}
        tone={isHere ? "warning" : undefined}
        title={`You are presenting ${isHere ? "this sandbox" : presentation.name}.`}
        detail={`Everyone in ${classroom.name} can see its files and terminals.`}
      >
        <Button small onClick={stop}>
          Stop presenting
        </Button>
      </Notice>
    );
  }
  if (isHere) {
    const { label, href } = wayBack(classwork);
    return (
      <Notice
        icon={Presentation}
        title="You are watching a presentation."
        detail="You can open its files and watch its terminals, but not type."
      >
        <a className="button small" href={href}>
          {label}
        </a>
      </Notice>
    );
  }
  return (
    <Notice icon={Presentation} title="Your teacher is presenting." detail={presentation.name}>
      <Button small variant="primary" onClick={() => attend(classroom)}>
        Watch the presentation
      </Button>
    </Notice>
  );
}
