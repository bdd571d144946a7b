import type { Model } from "../workbench/model";
import type { Command, Contributions } from "../workbench/registry";
import { chooseUpload, copyPaths, download, showTrash, undo } from "./actions";

const mayEdit = ({ session }: Model) => session.canEdit && session.usable;
const activePath = ({ documents }: Model) => documents.state.active?.state.path;
const hasActive = (model: Model) => activePath(model) !== undefined;

function command(id: string, title: string, run: Command["run"], when = mayEdit): Command {
  return { id: `files.${id}`, title: `Files: ${title}`, run, when };
}

function folder({ explorer }: Model): string {
  return explorer.folderAt(explorer.state.selected);
}

const create = (action: "file" | "folder") => (model: Model) => {
  model.side.show("Files");
  model.explorer.setNaming({ action, path: folder(model) });
};

const upload = (kind: "files" | "folder") => (model: Model) => {
  model.side.show("Files");
  chooseUpload(model, folder(model), kind);
};

export default {
  commands: [
    command("new", "New file…", create("file")),
    command("folder", "New folder…", create("folder")),
    command("upload", "Upload files…", upload("files")),
    command("uploadFolder", "Upload a folder…", upload("folder")),
    command(
      "zip",
      "Download all as zip",
      (model) => download(model, [model.explorer.state.root]),
      ({ session }) => session.usable,
    ),
    command("path", "Copy the path", (model) => copyPaths([activePath(model) ?? ""]), hasActive),
    command(
      "undo",
      "Undo the last delete or move",
      undo,
      ({ explorer }) => explorer.undos.length > 0,
    ),
    command("trash", "Trash…", showTrash),
  ],
  keyHints: {
    Files: {
      "Select more": "Shift+↓",
      "Cut, to move": "Mod+X",
      Paste: "Mod+V",
      "Undo a delete or move": "Mod+Z",
      "Delete for good": "Shift+Delete",
    },
  },
} satisfies Contributions;
