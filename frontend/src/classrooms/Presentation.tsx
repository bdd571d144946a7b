import { Presentation as Screen } from "lucide-react";
import { api } from "../api/client";
import { ActionButton } from "./ActionButton";
import { type AssignmentProps, inClassroom } from "./api";
import { goTo } from "./forms";

/** Says that a sandbox is being presented to the class, if one is. */
export function Presentation({ classroom, onChanged }: Omit<AssignmentProps, "assignment">) {
  const { id, role, presentation } = classroom;
  if (!presentation) return null;

  const watch = async () => {
    await api.POST("/api/v1/classrooms/{classroom_id}/presentation/attend", inClassroom(id));
    await goTo(`/s/${presentation.sandbox_id}`);
  };

  async function stop() {
    await api.DELETE("/api/v1/classrooms/{classroom_id}/presentation", inClassroom(id));
    await onChanged();
  }

  const who = role === "student" ? "Your teacher is" : "A colleague is";
  return (
    <div className="banner" role="status">
      <Screen aria-hidden />
      <p>
        {presentation.is_mine ? "You are" : who} presenting <b>{presentation.name}</b>.
      </p>
      {role !== "student" && (
        <ActionButton small failure="Could not stop presenting" run={stop}>
          Stop presenting
        </ActionButton>
      )}
      <ActionButton small variant="primary" failure="Could not open the presentation" run={watch}>
        {presentation.is_mine ? "Open" : "Watch"}
      </ActionButton>
    </div>
  );
}
