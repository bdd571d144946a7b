import { GitCompareArrows } from "lucide-react";
import { createElement, lazy } from "react";

import { baseName } from "../files/paths";
import type { Model } from "../workbench/model";
import type { TabKind } from "../workbench/registry";

export interface DiffTarget {
  repo: string;
  /** From the repository's top. */
  path: string;
  oldPath: string | null;
  /** "unstaged", "staged", or a commit's id. */
  of: string;
}

const GitDiff = lazy(() => import("./GitDiff"));
const NOTES: Record<string, string> = { unstaged: "changes", staged: "staged" };

/** One tab, which shows whichever change was chosen last. */
export const diffTab: TabKind<DiffTarget> = {
  name: "git-diff",
  key: () => "",
  View: ({ params }) => createElement(GitDiff, { ...params, key: JSON.stringify(params) }),
  useLabel: ({ path, of }) => ({
    icon: GitCompareArrows,
    name: baseName(path.replace(/\/$/, "")),
    note: NOTES[of] ?? of.slice(0, 7),
    title: path,
  }),
};

/** With `stay`, the keyboard stays where it is. */
export function showDiff(model: Model, target: DiffTarget, stay: boolean): void {
  void model.session.use();
  model.dock.open(diffTab, target, { focus: !stay });
}
