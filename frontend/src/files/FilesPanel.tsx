import { ChevronsDownUp, FilePlus, FolderPlus, NotebookPen } from "lucide-react";
import { createNotebook } from "../editor/actions";
import { IconButton } from "../ui/Button";
import { useModel, useSession } from "../workbench/model";
import { FileTree } from "./FileTree";
import "./files.css";

export function FilesPanel() {
  const model = useModel();
  const { explorer } = model;
  const { usable } = useSession();
  const create = (action: "file" | "folder") => () =>
    explorer.setNaming({ action, path: explorer.folderAt(explorer.state.selected) });
  return (
    <section className="panel side-panel" aria-label="Files" data-area="files">
      <div className="panel-bar">
        <h2 className="panel-title">Files</h2>
        <IconButton
          icon={FilePlus}
          label="New file"
          small
          disabled={!usable}
          onClick={create("file")}
        />
        <IconButton
          icon={NotebookPen}
          label="New notebook"
          small
          disabled={!usable}
          onClick={() => createNotebook(model, explorer.folderAt(explorer.state.selected))}
        />
        <IconButton
          icon={FolderPlus}
          label="New folder"
          small
          disabled={!usable}
          onClick={create("folder")}
        />
        <IconButton
          icon={ChevronsDownUp}
          label="Collapse folders"
          small
          onClick={() => explorer.setExpanded([])}
        />
      </div>
      <FileTree />
    </section>
  );
}
