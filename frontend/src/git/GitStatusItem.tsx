import { GitBranch } from "lucide-react";
import { displayPath } from "../files/paths";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { branchName } from "./marks";

/** The branch in the status bar. */
export function GitStatusItem() {
  const model = useModel();
  useStore(model.git);
  const { status } = model.git;
  if (!status) return null;
  const { repo, ahead, behind, files, operation } = status;
  return (
    <button
      type="button"
      className="status-button status-branch"
      title={`Switch branch in ${displayPath(repo)}`}
      onClick={async () => (await import("./dialogs")).chooseBranch(model, "switch")}
    >
      <GitBranch size={14} aria-hidden />
      <span className="truncate">
        {branchName(status)}
        {files.length > 0 && "*"}
        {operation && ` (${operation})`}
        {ahead + behind > 0 && ` ${behind}↓ ${ahead}↑`}
      </span>
    </button>
  );
}
