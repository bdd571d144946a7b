import { assignmentPath, classroomPath } from "../classrooms/api";
import type { Classwork } from "./classwork";

/** Where the user came from, for when they are done with this sandbox. */
export function wayBack({ state }: Classwork): { label: string; href: string } {
  const { part, classroom, assignment } = state;
  if (!classroom || part === "presenter") return { label: "Back to your sandboxes", href: "/" };
  return assignment && classroom.role !== "student"
    ? { label: "Back to the assignment", href: assignmentPath(assignment) }
    : { label: "Back to the classroom", href: classroomPath(classroom.id) };
}
