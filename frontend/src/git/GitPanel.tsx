import {
  ArrowDown,
  ArrowUp,
  CircleAlert,
  CloudDownload,
  FolderGit2,
  GitBranch,
  GitMerge,
  Plus,
  RefreshCw,
} from "lucide-react";
import { useEffect, useRef } from "react";
import { messageOf } from "../api/client";
import { displayPath } from "../files/paths";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { plural } from "../ui/plural";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { isNarrow } from "../workbench/width";
import { abort, exchange, run } from "./actions";
import { ChangeTree } from "./ChangeTree";
import { CommitBox } from "./CommitBox";
import { addRemote, chooseBranch, clone, init } from "./dialogs";
import { branchName, type GitStatus } from "./marks";
import "../workbench/sections.css";
import "./git.css";

export default function GitPanel() {
  const model = useModel();
  const { git } = model;
  const session = useSession();
  const { repositories, error } = useStore(git);
  const { status, chosen } = git;
  const disabled = !session.usable;
  useEffect(() => git.refresh(true), [git]);
  const panel = useRef<HTMLElement>(null);
  // The message takes the focus, except on a phone, whose keyboard would cover the changes.
  const message = { focus: () => panel.current?.querySelector("textarea")?.focus() };
  useArea("files", repositories !== null || !session.live, status && !isNarrow() ? message : null);

  const inRepository: MenuItem[] = [
    { label: "Fetch", icon: CloudDownload, onSelect: () => exchange(model, "fetch") },
    { label: "Merge a branch…", icon: GitMerge, onSelect: () => chooseBranch(model, "merge") },
    { label: "Add a remote…", icon: Plus, onSelect: () => addRemote(model) },
  ];
  const more: MenuItem[] = [
    ...(status ? inRepository : []),
    {
      label: "Clone a repository…",
      icon: FolderGit2,
      separated: !!status,
      onSelect: () => clone(model),
    },
    { label: "Start a repository…", icon: GitBranch, onSelect: () => init(model) },
  ];

  async function refresh() {
    await session.use();
    git.refresh(true);
  }

  return (
    <section
      ref={panel}
      className="panel side-panel git-panel"
      aria-label="Git"
      data-area="files"
      tabIndex={-1}
    >
      <div className="panel-bar">
        <h2 className="panel-title">Git</h2>
        <IconButton icon={RefreshCw} label="Refresh" small disabled={disabled} onClick={refresh} />
        <MenuButton label="More Git actions" small disabled={disabled} items={more} />
      </div>
      {repositories && repositories.length > 1 && (
        <select
          className="input"
          aria-label="Repository"
          value={chosen}
          onChange={(event) => git.pick(event.target.value)}
        >
          {repositories.map((repo) => (
            <option key={repo} value={repo}>
              {displayPath(repo)}
            </option>
          ))}
        </select>
      )}
      {status ? (
        <Repository key={status.repo} status={status} />
      ) : error ? (
        <EmptyState icon={CircleAlert} title="Git cannot be used">
          {messageOf(error)}
        </EmptyState>
      ) : repositories?.length === 0 ? (
        <EmptyState
          icon={GitBranch}
          title="No repository yet"
          actions={
            <>
              <Button variant="primary" disabled={disabled} onClick={() => clone(model)}>
                Clone
              </Button>
              <Button disabled={disabled} onClick={() => init(model)}>
                Start one
              </Button>
            </>
          }
        >
          Clone one, or start one to track a folder’s history.
        </EmptyState>
      ) : session.live ? (
        <Spinner label="Loading…" />
      ) : (
        <p className="side-note">Git shows here while the sandbox is running.</p>
      )}
    </section>
  );
}

function Repository({ status }: { status: GitStatus }) {
  const model = useModel();
  const { busy } = useStore(model.git);
  const { ahead, behind, upstream, operation, files, truncated } = status;
  const conflicts = files.filter(({ conflict }) => conflict).length;
  const push = upstream ? `Push ${plural(ahead, "commit")} to ${upstream}` : "Publish the branch";
  const pull = `Pull ${plural(behind, "commit")} from ${upstream}`;
  const sign = (label: string) => ({ small: true, title: label, "aria-label": label });
  const note = truncated
    ? "Only the first 5,000 changes are listed."
    : files[0]
      ? ""
      : "No changes.";
  return (
    <>
      <div className="git-branch-bar">
        <Button
          {...sign(`Branch ${branchName(status)}`)}
          icon={GitBranch}
          onClick={() => chooseBranch(model, "switch")}
        >
          <span className="truncate">{branchName(status)}</span>
        </Button>
        {upstream && (
          <Button
            {...sign(pull)}
            icon={ArrowDown}
            busy={busy === "Pulling…"}
            onClick={() => exchange(model, "pull")}
          >
            {behind}
          </Button>
        )}
        {status.branch && status.head && (
          <Button
            {...sign(push)}
            icon={ArrowUp}
            busy={busy === "Pushing…"}
            onClick={() => exchange(model, "push")}
          >
            {upstream ? ahead : "Publish"}
          </Button>
        )}
      </div>
      {operation && (
        <div className="banner warning">
          <p>
            A {operation} is under way.{" "}
            {conflicts ? `Resolve ${plural(conflicts, "file")} to go on.` : "No conflict is left."}
          </p>
          {operation !== "merge" && (
            <Button small disabled={conflicts > 0} onClick={() => run(model, "continue", {})}>
              Continue
            </Button>
          )}
          <Button small onClick={() => abort(model, operation)}>
            Abort
          </Button>
        </div>
      )}
      <CommitBox status={status} />
      <p className="side-note" role="status">
        {busy ?? note}
      </p>
      <ChangeTree status={status} />
    </>
  );
}
