import { hasCode, messageOf } from "../api/client";
import { baseName } from "../files/paths";
import { confirm } from "../ui/confirm";
import { plural } from "../ui/plural";
import { showError, toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { type Change, type Fields, post } from "./api";
import type { GitFile, GitStatus } from "./marks";

const WORDS = {
  stage: ["stage", "Staging…"],
  unstage: ["unstage", "Unstaging…"],
  discard: ["discard", "Discarding…"],
  commit: ["commit", "Committing…"],
  branches: ["make the branch", "Making the branch…"],
  switch: ["switch branch", "Switching branch…"],
  merge: ["merge", "Merging…"],
  resolve: ["resolve the conflict", "Resolving…"],
  continue: ["continue", "Continuing…"],
  abort: ["abort", "Aborting…"],
  remotes: ["add the remote", "Adding the remote…"],
  fetch: ["fetch", "Fetching…"],
  pull: ["pull", "Pulling…"],
  push: ["push", "Pushing…"],
  init: ["start a repository", "Starting a repository…"],
  clone: ["clone", "Cloning…"],
} as const satisfies Partial<Record<Change, [string, string]>>;
type Action = keyof typeof WORDS;

/** Git lets one command at a time change a repository. */
let queue: Promise<unknown> = Promise.resolve();

/** Makes a change once the open files are saved and earlier changes are done. Throws. */
export function change<Name extends Action>(
  { session, documents, git }: Model,
  name: Name,
  fields: Fields<Name>,
): Promise<GitStatus> {
  const done = queue.then(async () => {
    git.setBusy(WORDS[name][1]);
    try {
      await session.use();
      await documents.pendingSaves();
      const status = await post(session.id, name, fields);
      git.accept(status);
      return status;
    } catch (error) {
      git.refresh();
      throw error;
    } finally {
      git.setBusy(null);
    }
  });
  queue = done.catch(() => {});
  return done;
}

/** As `change`, in the chosen repository, and tells the user of a failure. */
export async function run<Name extends Exclude<Action, "init" | "clone">>(
  model: Model,
  name: Name,
  fields: Fields<Name>,
): Promise<GitStatus | undefined> {
  const failure = `Could not ${WORDS[name][0]}`;
  const repo = model.git.chosen;
  try {
    if (!repo) throw new Error("There is no Git repository here.");
    return await change(model, name, { repo, ...fields });
  } catch (error) {
    if (hasCode(error, "merge_conflict") && name !== "commit" && name !== "continue") {
      model.side.show("Git");
      toast("There are conflicts to resolve", { error: true });
    } else if (
      hasCode(error, "git_login_failed") &&
      model.session.state.sandbox?.role === "owner"
    ) {
      const action = { label: "Secrets", onClick: () => model.side.show("Secrets") };
      toast(failure, { detail: messageOf(error), error: true, action });
    } else {
      showError(failure, error);
    }
    return undefined;
  }
}

export async function exchange(model: Model, how: "fetch" | "pull" | "push"): Promise<void> {
  const before = model.git.status;
  if (before?.remotes.length === 0 && !(await (await import("./dialogs")).addRemote(model))) return;
  const after = await run(model, how, {});
  if (!after) return;
  if (how === "push") toast(`Pushed to ${after.upstream ?? "the remote"}`);
  else if (how === "pull" && after.head !== before?.head) toast(`Pulled from ${after.upstream}`);
  else toast(after.behind ? `${plural(after.behind, "commit")} to pull` : "Already up to date");
}

export async function discard(model: Model, files: GitFile[]): Promise<void> {
  const paths = files.map(({ path }) => path);
  const untracked = files.filter(({ unstaged }) =>
    /untracked|added|renamed|copied/.test(unstaged ?? ""),
  ).length;
  const what = paths.length === 1 ? baseName(paths[0] ?? "") : plural(paths.length, "file");
  const deleted = untracked ? `${plural(untracked, "untracked file")} will be deleted. ` : "";
  const title = `Discard the changes to ${what}?`;
  const body = `${deleted}This cannot be undone.`;
  if (await confirm({ title, body, action: "Discard", danger: true })) {
    await run(model, "discard", { paths });
  }
}

/** Stages files that had conflicts, and asks first if one still has its markers. */
export async function markResolved(model: Model, repo: string, files: GitFile[]): Promise<void> {
  await model.session.use();
  await model.documents.pendingSaves();
  for (const { path } of files) {
    const file = await model.files.read(`${repo}/${path}`, 8 * 1024 * 1024).catch(() => null);
    if (!/^<{7}( |$)/m.test(new TextDecoder().decode(file?.bytes))) continue;
    const title = `${baseName(path)} still has conflict markers`;
    const body = "If you stage it now, they will be committed.";
    if (!(await confirm({ title, body, action: "Stage anyway", danger: true }))) return;
  }
  await run(model, "stage", { paths: files.map(({ path }) => path) });
}

export async function abort(model: Model, operation: string): Promise<void> {
  const body = "The files go back to how they were before it. What you have resolved is lost.";
  if (await confirm({ title: `Abort the ${operation}?`, body, action: "Abort", danger: true })) {
    await run(model, "abort", {});
  }
}
