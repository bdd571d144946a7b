import { GitBranch } from "lucide-react";
import { lazy } from "react";
import { isWithin } from "../files/paths";
import { type Model, useModel } from "../workbench/model";
import type { Command, Contributions } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { GitStatusItem } from "./GitStatusItem";
import { diffTab, showDiff } from "./showDiff";

const actions = () => import("./actions");
const dialogs = () => import("./dialogs");
const mayEdit = ({ session }: Model) => session.canEdit;
const hasRepository = ({ git }: Model) => git.status !== undefined;

function command(id: string, title: string, run: Command["run"], when = hasRepository): Command {
  return { id: `git.${id}`, title: `Git: ${title}`, run, when };
}

/** The changed file that is in front in the editor. */
function activeChange({ documents, git }: Model) {
  const open = documents.state.active?.state.path ?? "";
  const status = git.state.statuses.get(git.repositoryOf(open) ?? "");
  const file = status?.files.find(({ path }) => isWithin(open, `${status.repo}/${path}`));
  if (!status || !file || file.conflict) return undefined;
  const { path, old_path: oldPath, unstaged } = file;
  return { repo: status.repo, path, oldPath, of: unstaged ? "unstaged" : "staged" };
}

function showChanges(model: Model): void {
  const target = activeChange(model);
  if (target) showDiff(model, target, false);
}

export default {
  sideViews: [
    {
      name: "Git",
      icon: GitBranch,
      order: 30,
      View: lazy(() => import("./GitPanel")),
      keys: ["Mod+Shift+G"],
      when: mayEdit,
      useBadge() {
        const statuses = [...useStore(useModel().git).statuses.values()];
        const count = statuses.reduce((sum, { files }) => sum + files.length, 0);
        return { count, noun: "changed file", calm: true };
      },
    },
  ],
  statusItems: [{ id: "git", order: 0, View: GitStatusItem }],
  tabs: [diffTab],
  commands: [
    command("commit", "Commit…", ({ side }) => side.show("Git")),
    command("diff", "Show this file’s changes", showChanges, (model) => !!activeChange(model)),
    command("fetch", "Fetch", async (model) => (await actions()).exchange(model, "fetch")),
    command("pull", "Pull", async (model) => (await actions()).exchange(model, "pull")),
    command("push", "Push", async (model) => (await actions()).exchange(model, "push")),
    command("switch", "Switch or make a branch…", async (model) =>
      (await dialogs()).chooseBranch(model, "switch"),
    ),
    command("merge", "Merge a branch…", async (model) =>
      (await dialogs()).chooseBranch(model, "merge"),
    ),
    command("remote", "Add a remote…", async (model) => (await dialogs()).addRemote(model)),
    command(
      "clone",
      "Clone a repository…",
      async (model) => (await dialogs()).clone(model),
      mayEdit,
    ),
    command("init", "Start a repository…", async (model) => (await dialogs()).init(model), mayEdit),
  ],
  start({ documents, git }) {
    // The panel and the status bar follow the file that is in front.
    let known: string | undefined;
    function follow() {
      const repo = git.repositoryOf(documents.state.active?.state.path ?? "");
      if (!repo || repo === known) return;
      known = repo;
      if (repo !== git.chosen) git.pick(repo);
    }
    documents.subscribe(follow);
    git.subscribe(follow);
  },
  keyHints: {
    Git: { Commit: "Mod+Enter", Stage: "+", Unstage: "-", "Next change in a diff": "F7" },
  },
} satisfies Contributions;
