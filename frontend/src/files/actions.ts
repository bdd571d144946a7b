import {
  Download,
  FilePlus,
  FolderPlus,
  NotebookPen,
  Pencil,
  SquareTerminal,
  Trash2,
} from "lucide-react";
import { createNotebook } from "../editor/actions";
import { openTerminal } from "../terminal/actions";
import { confirm } from "../ui/confirm";
import type { MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import type { Model } from "../workbench/model";
import type { Naming } from "./explorer";
import { baseName, join, nameProblem, parentOf } from "./paths";

/** Creates or renames an entry with the name that was typed. Returns whether that worked. */
export async function applyName(model: Model, naming: Naming, name: string): Promise<boolean> {
  const { files, documents, explorer } = model;
  const renaming = naming.action === "rename";
  const path = join(renaming ? parentOf(naming.path) : naming.path, name);
  const failure = renaming
    ? `Could not rename ${baseName(naming.path)}`
    : `Could not create ${name}`;
  const done = await attempt(failure, async () => {
    const problem = nameProblem(name);
    if (problem) throw new Error(problem);
    await model.session.use();
    if (renaming) {
      await documents.move(naming.path, path);
      explorer.followMove(naming.path, path);
    } else if (naming.action === "folder") {
      await files.makeFolder(path);
      explorer.reveal(path);
    } else {
      await files.write(path, "", "absent");
      documents.open(path);
    }
    return true;
  });
  return done ?? false;
}

export async function deleteEntry(model: Model, path: string): Promise<void> {
  const { files, documents, explorer } = model;
  const name = baseName(path);
  const type = explorer.entry(path)?.type;
  const body =
    type === "symlink"
      ? "The link is deleted. What it points to is kept."
      : `The ${type === "directory" ? "folder and everything in it" : "file"} will be deleted for good.`;
  if (!(await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true }))) return;
  const neighbour = explorer.neighbourOf(path);
  await attempt(`Could not delete ${name}`, async () => {
    await model.session.use();
    await files.remove(path);
    for (const document of documents.within(path)) documents.discard(document);
    explorer.select(neighbour);
  });
}

/** The context menu of an entry, or of the tree's empty space if `path` is null. */
export function menuItems(model: Model, path: string | null): MenuItem[] {
  const { explorer, files } = model;
  const folder = explorer.folderAt(path);
  const name = (action: Naming["action"], path: string) => () =>
    explorer.setNaming({ action, path });
  const items: MenuItem[] = [
    { label: "New file", icon: FilePlus, onSelect: name("file", folder) },
    { label: "New notebook", icon: NotebookPen, onSelect: () => createNotebook(model, folder) },
    { label: "New folder", icon: FolderPlus, onSelect: name("folder", folder) },
    {
      label: "Open in terminal",
      icon: SquareTerminal,
      onSelect: () => openTerminal(model, folder),
    },
  ];
  const entry = path && explorer.entry(path);
  if (!entry) return items;
  if ((entry.target_type ?? entry.type) === "file") {
    items.push({ label: "Download", icon: Download, onSelect: () => files.download(path) });
  }
  return [
    ...items,
    {
      label: "Rename",
      icon: Pencil,
      shortcut: "F2",
      separated: true,
      onSelect: name("rename", path),
    },
    {
      label: "Delete",
      icon: Trash2,
      shortcut: "Del",
      danger: true,
      onSelect: () => deleteEntry(model, path),
    },
  ];
}
