import { api, type Schemas } from "../api/client";
import { type Classroom, type ClassroomSettings, inClassroom } from "./api";

/** What each part of a classroom's page is given, for a teacher or an assistant. */
export interface StaffProps {
  classroom: Classroom;
  settings: ClassroomSettings;
  isTeacher: boolean;
  onChanged(): Promise<void>;
}

export const changeClassroom = ({ id }: Classroom, body: Schemas["ClassroomChanges"]) =>
  api.PATCH("/api/v1/classrooms/{classroom_id}", { ...inClassroom(id), body });
