import type { Member } from "../api";

export type Role = Member["role"];

export const ROLES: Record<Role, string> = {
  teacher: "Teacher",
  assistant: "Assistant",
  student: "Student",
};

export const POWERS: Record<Role, string> = {
  teacher: "Can change everything, and delete the classroom.",
  assistant: "Can watch, help and grade, and sees hidden tests.",
  student: "Sees only their own work.",
};
