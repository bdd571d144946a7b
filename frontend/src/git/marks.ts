import type { Schemas } from "../api/client";
import { join, parentOf } from "../files/paths";

export type GitStatus = Schemas["GitStatus"];
export type GitFile = Schemas["GitFile"];
export type Mark = NonNullable<GitFile["staged"]> | "conflict";

export const LETTERS: Record<Mark, string> = {
  added: "A",
  modified: "M",
  deleted: "D",
  renamed: "R",
  copied: "C",
  untracked: "U",
  conflict: "!",
};

const WEIGHTS: Partial<Record<Mark, number>> = { modified: 1, conflict: 2 };

function markOf({ staged, unstaged, conflict }: GitFile): Mark {
  return conflict
    ? "conflict"
    : unstaged === "deleted"
      ? unstaged
      : (staged ?? unstaged ?? "modified");
}

/** By absolute path, for each changed file and the folders above it in its repository. */
export function marksOf(statuses: Iterable<GitStatus>): Map<string, Mark> {
  const marks = new Map<string, Mark>();
  for (const { repo, files } of statuses) {
    for (const file of files) {
      const path = join(repo, file.path.replace(/\/$/, ""));
      const own = markOf(file);
      const mark = own === "deleted" ? "modified" : own;
      marks.set(path, own);
      for (let folder = path; folder.length > repo.length; ) {
        folder = parentOf(folder);
        const known = marks.get(folder);
        if (known && (WEIGHTS[known] ?? 0) >= (WEIGHTS[mark] ?? 0)) break;
        marks.set(folder, mark);
      }
    }
  }
  return marks;
}

export function branchName({ branch, head }: GitStatus): string {
  return branch ?? head?.slice(0, 7) ?? "";
}
