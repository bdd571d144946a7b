import {
  ClipboardPaste,
  Copy,
  CopyPlus,
  Download,
  FilePlus,
  FolderPlus,
  FolderUp,
  Link,
  NotebookPen,
  Pencil,
  Scissors,
  Search,
  SquareTerminal,
  Trash2,
  Upload,
} from "lucide-react";
import { createNotebook } from "../editor/actions";
import { showSearch } from "../search/actions";
import { openTerminal } from "../terminal/actions";
import type { MenuItem } from "../ui/Menu";
import { MODIFIER } from "../workbench/keys";
import type { Model } from "../workbench/model";
import { registry } from "../workbench/registry";
import { chooseUpload, copyInto, copyPaths, download, moveToTrash, paste } from "./actions";
import type { Naming } from "./explorer";

export function uploadItems(model: Model, folder: string): MenuItem[] {
  return [
    { label: "Upload files…", icon: Upload, onSelect: () => chooseUpload(model, folder, "files") },
    {
      label: "Upload a folder…",
      icon: FolderUp,
      onSelect: () => chooseUpload(model, folder, "folder"),
    },
  ];
}

/** The context menu of an entry, or of the tree's empty space if `path` is null. */
export function menuItems(model: Model, path: string | null): MenuItem[] {
  const { explorer } = model;
  const { canEdit } = model.session;
  const { root, clipboard } = explorer.state;
  const folder = explorer.folderAt(path);
  const paths = path ? explorer.targets(path) : [];
  const isOne = paths.length <= 1;
  const isFolder = isOne && (!path || path === folder);
  const name = (action: Naming["action"], path: string) => () =>
    explorer.setNaming({ action, path });
  const when = (wanted: unknown, ...items: MenuItem[]) => (wanted ? items : []);

  const groups = [
    when(
      canEdit && isOne,
      { label: "New file", icon: FilePlus, onSelect: name("file", folder) },
      { label: "New notebook", icon: NotebookPen, onSelect: () => createNotebook(model, folder) },
      { label: "New folder", icon: FolderPlus, onSelect: name("folder", folder) },
      {
        label: "Open in terminal",
        icon: SquareTerminal,
        onSelect: () => openTerminal(model, folder),
      },
    ),
    [
      ...when(isFolder && path, {
        label: "Search in folder",
        icon: Search,
        onSelect: () => showSearch(model, { include: `./${folder.slice(root.length + 1)}` }),
      }),
      ...when(canEdit && isFolder, ...uploadItems(model, folder)),
      {
        label: isOne && !isFolder ? "Download" : "Download as zip",
        icon: Download,
        onSelect: () => download(model, path ? paths : [root]),
      },
    ],
    [
      ...when(
        canEdit && path,
        {
          label: "Cut",
          icon: Scissors,
          shortcut: `${MODIFIER}+X`,
          onSelect: () => explorer.setClipboard(paths, true),
        },
        {
          label: "Copy",
          icon: Copy,
          shortcut: `${MODIFIER}+C`,
          onSelect: () => explorer.setClipboard(paths),
        },
        { label: "Duplicate", icon: CopyPlus, onSelect: () => copyInto(model, paths) },
      ),
      ...when(canEdit && clipboard, {
        label: "Paste",
        icon: ClipboardPaste,
        shortcut: `${MODIFIER}+V`,
        onSelect: () => paste(model, folder),
      }),
      ...when(
        path,
        { label: "Copy path", icon: Link, onSelect: () => copyPaths(paths) },
        { label: "Copy relative path", icon: Link, onSelect: () => copyPaths(paths, root) },
      ),
    ],
    path && isOne ? registry.fileMenu(model, path) : [],
    when(
      canEdit && path,
      ...when(isOne, {
        label: "Rename",
        icon: Pencil,
        shortcut: "F2",
        onSelect: name("rename", paths[0] ?? ""),
      }),
      {
        label: "Delete",
        icon: Trash2,
        shortcut: "Del",
        danger: true,
        onSelect: () => moveToTrash(model, paths),
      },
    ),
  ];
  return groups
    .filter((items) => items.length > 0)
    .flatMap((items, group) => items.map((item, at) => ({ ...item, separated: group > 0 && !at })));
}
