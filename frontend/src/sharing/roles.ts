import { Eye, GitFork, type LucideIcon, Pencil } from "lucide-react";
import type { Role, Sandbox } from "./api";

interface Wording {
  name: string;
  icon: LucideIcon;
  /** For the owner, about somebody else. */
  can: string;
  /** For whoever holds it. */
  you: string;
}

export const ROLES: Record<Role, Wording> = {
  viewer: {
    name: "Viewer",
    icon: Eye,
    can: "Reads the project folder, and watches terminals, notebooks and the desktop. Cannot type or run anything.",
    you: "You can read and watch, but not type or run anything.",
  },
  editor: {
    name: "Editor",
    icon: Pencil,
    can: "Edits files and runs anything. Cannot change settings or sharing, or delete the sandbox.",
    you: "You can edit files and run anything.",
  },
  fork: {
    name: "Fork only",
    icon: GitFork,
    can: "Forks a copy of their own, with the whole disk. Cannot open this sandbox.",
    you: "You can fork a copy of your own, but not open this one.",
  },
};

export const ROLE_NAMES = Object.keys(ROLES) as Role[];

export const LEFT_OUT =
  "A copy has the files and packages. It leaves out the owner’s secrets, variables, credential files, shell history and checkpoints.";

/** Two links can make somebody a viewer who may also fork. */
export function describeRoles(roles: Role[]): string {
  if (roles.includes("editor")) return ROLES.editor.name;
  if (!roles.includes("viewer")) return ROLES.fork.name;
  return roles.includes("fork") ? "Viewer, may fork" : ROLES.viewer.name;
}

export function describeOwnRole({ role, can_fork }: Sandbox): string {
  return role === "owner" ? "Owner" : describeRoles(can_fork ? [role, "fork"] : [role]);
}
