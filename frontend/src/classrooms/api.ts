import type { Schemas } from "../api/client";
import { useEvents } from "../events/useEvents";

export type Assignment = Schemas["Assignment"];
export type AssignmentSetup = Schemas["AssignmentSetup"];
export type Classroom = Schemas["Classroom"];
export type ClassroomSettings = Schemas["ClassroomSettings"];
export type Comment = Schemas["Comment"];
export type Handout = Schemas["Handout"];
export type Marks = Schemas["Marks"];
export type Member = Schemas["Member"];
export type Push = Schemas["Push"];
export type Returned = Schemas["Returned"];
export type Submission = Schemas["Submission"];
export type SubmissionDetail = Schemas["SubmissionDetail"];
export type TestMark = Schemas["TestMark"];
export type Work = Schemas["Work"];
export type WorkSummary = Schemas["WorkSummary"];

/** What each part of an assignment's page is given. `onChanged` reads both again. */
export interface AssignmentProps {
  classroom: Classroom;
  assignment: Assignment;
  onChanged(): Promise<void>;
}

export const inClassroom = (id: string) => ({ params: { path: { classroom_id: id } } });
export const inAssignment = (id: string) => ({ params: { path: { assignment_id: id } } });

export const classroomPath = (id: string) => `/classrooms/${id}`;
export const assignmentPath = ({ classroom_id, id }: Assignment) =>
  `${classroomPath(classroom_id)}/assignments/${id}`;

/** Calls `reload` when the classroom (with null, any) changes, or events may have been missed. */
export function useClassroomEvents(classroomId: string | null, reload: () => unknown): void {
  useEvents((event) => {
    const changed = event.type === "classroom.changed" && (classroomId ?? event.id) === event.id;
    if (changed || event.type === "connected") reload();
  });
}
