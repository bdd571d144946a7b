import {
  ChevronsDownUp,
  Download,
  FilePlus,
  FolderPlus,
  NotebookPen,
  Trash2,
  X,
} from "lucide-react";
import { createNotebook } from "../editor/actions";
import { IconButton } from "../ui/Button";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { ProgressBar } from "../ui/ProgressBar";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { download, showTrash } from "./actions";
import { FileTree } from "./FileTree";
import { uploadItems } from "./menu";
import "./files.css";

export function FilesPanel() {
  const model = useModel();
  const { explorer } = model;
  const { usable, canEdit } = useSession();
  const { root, selected, uploads } = useStore(explorer);
  const folder = explorer.folderAt(selected);
  const button = { small: true, disabled: !usable };
  const more: MenuItem[] = [
    ...(canEdit ? uploadItems(model, folder) : []),
    { label: "Download all as zip", icon: Download, onSelect: () => download(model, [root]) },
    ...(canEdit ? [{ label: "Trash…", icon: Trash2, onSelect: () => showTrash(model) }] : []),
  ];
  return (
    <section className="panel side-panel" aria-label="Files" data-area="files">
      <div className="panel-bar">
        <h2 className="panel-title">Files</h2>
        {canEdit && (
          <>
            <IconButton
              {...button}
              icon={FilePlus}
              label="New file"
              onClick={() => explorer.setNaming({ action: "file", path: folder })}
            />
            <IconButton
              {...button}
              icon={NotebookPen}
              label="New notebook"
              onClick={() => createNotebook(model, folder)}
            />
            <IconButton
              {...button}
              icon={FolderPlus}
              label="New folder"
              onClick={() => explorer.setNaming({ action: "folder", path: folder })}
            />
          </>
        )}
        <IconButton
          icon={ChevronsDownUp}
          label="Collapse folders"
          small
          onClick={() => explorer.setExpanded([])}
        />
        <MenuButton {...button} label="Upload, download and trash" items={more} />
      </div>
      <FileTree />
      {[...uploads].map(([id, { label, done, cancel }]) => (
        <div key={id} className="file-upload">
          <span className="truncate" title={label}>
            {label}
          </span>
          <IconButton icon={X} label="Cancel the upload" small onClick={cancel} />
          <ProgressBar label="Upload" done={done} />
        </div>
      ))}
    </section>
  );
}
