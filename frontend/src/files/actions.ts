import { hasCode } from "../api/client";
import { openFile } from "../editor/actions";
import { copyText } from "../ui/clipboard";
import { confirm } from "../ui/confirm";
import { plural } from "../ui/plural";
import { attempt, toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import type { Naming } from "./explorer";
import { baseName, copyName, isWithin, join, nameProblem, parentOf, sharedFolder } from "./paths";

/** The web server takes no longer address. */
const MAX_URL_LENGTH = 12_000;

export function describe(paths: string[]): string {
  return paths.length === 1 ? baseName(paths[0] ?? "") : plural(paths.length, "item");
}

/** Creates or renames an entry with the name that was typed. Returns whether that worked. */
export async function applyName(model: Model, naming: Naming, name: string): Promise<boolean> {
  const { files, explorer } = model;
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
      await move(model, naming.path, path);
      explorer.undos.push(() => move(model, path, naming.path));
    } else if (naming.action === "folder") {
      await files.makeFolder(path);
      explorer.reveal(path);
    } else {
      await files.write(path, "", "absent");
      openFile(model, path);
    }
    return true;
  });
  return done ?? false;
}

async function move({ documents, explorer }: Model, from: string, to: string): Promise<void> {
  await documents.move(from, to);
  explorer.followMove(from, to);
}

/** Takes back the latest deletion or move, or else `step`. */
export async function undo(model: Model, step = model.explorer.undos.at(-1)): Promise<void> {
  const { undos } = model.explorer;
  if (!step || !undos.includes(step)) return;
  undos.splice(undos.indexOf(step), 1);
  await attempt("Could not undo that", async () => {
    await model.session.use();
    await step();
  });
}

/** Does `work` to each path up to the first failure, and offers to undo what was done. */
async function undoably(
  model: Model,
  paths: string[],
  [verb, done]: [string, string],
  work: (path: string) => Promise<(() => Promise<void>) | undefined>,
): Promise<void> {
  const steps = new Map<string, () => Promise<void>>();
  await model.session.use();
  for (const path of paths) {
    const worked = await attempt(`Could not ${verb} ${baseName(path)}`, async () => {
      const step = await work(path);
      if (step) steps.set(path, step);
      return true;
    });
    if (!worked) break;
  }
  if (steps.size === 0) return;
  const changed = [...steps.keys()];
  async function takeBack() {
    for (const [path, step] of steps) await attempt(`Could not put ${baseName(path)} back`, step);
    model.explorer.reveal(changed[0] ?? "", changed);
  }
  model.explorer.undos.push(takeBack);
  const action = { label: "Undo", onClick: () => undo(model, takeBack) };
  toast(`${done} ${describe(changed)}`, { action });
}

function closeTabs({ documents }: Model, path: string): void {
  for (const document of documents.within(path)) documents.discard(document);
}

/** Saves what it can. The function returned closes the tabs whose text is all on disk. */
async function settleTabs({ documents }: Model, path: string): Promise<() => void> {
  const open = documents.within(path);
  await Promise.all(open.map((document) => document.save()));
  const saved = open.filter((document) => !document.unsaved);
  return () => {
    for (const document of saved) documents.discard(document);
  };
}

export async function moveToTrash(model: Model, paths: string[]): Promise<void> {
  const { files, explorer } = model;
  const neighbour = explorer.neighbourOf(paths);
  const refused: string[] = [];
  let reason = "";
  await undoably(model, paths, ["delete", "Deleted"], async (path) => {
    const closeSaved = await settleTabs(model, path);
    try {
      const id = await files.trash(path);
      closeSaved();
      explorer.select(neighbour);
      return () => files.restore(id);
    } catch (error) {
      if (!hasCode(error, "cannot_trash")) throw error;
      refused.push(path);
      reason = `${error.message} `;
      return undefined;
    }
  });
  await deleteForGood(model, refused, reason);
}

export async function deleteForGood(model: Model, paths: string[], reason = ""): Promise<void> {
  if (paths.length === 0) return;
  const title = `Delete ${describe(paths)} for good?`;
  const body = `${reason}This cannot be undone.`;
  if (!(await confirm({ title, body, action: "Delete", danger: true }))) return;
  const neighbour = model.explorer.neighbourOf(paths);
  await undoably(model, paths, ["delete", "Deleted"], async (path) => {
    await model.files.remove(path);
    closeTabs(model, path);
    model.explorer.select(neighbour);
    return undefined;
  });
}

export async function moveInto(model: Model, paths: string[], folder: string): Promise<void> {
  const { files } = model;
  const elsewhere = paths.filter((path) => parentOf(path) !== folder);
  await undoably(model, elsewhere, ["move", "Moved"], async (path) => {
    const destination = join(folder, baseName(path));
    let replaced: string | undefined;
    try {
      await move(model, path, destination);
    } catch (error) {
      if (!hasCode(error, "file_exists") || isWithin(path, destination)) throw error;
      const title = `Replace ${baseName(path)}?`;
      const body = `${baseName(folder)} already has one of that name, which would go to the trash.`;
      if (!(await confirm({ title, body, action: "Replace", danger: true }))) return undefined;
      const closeSaved = await settleTabs(model, destination);
      replaced = await files.trash(destination);
      closeSaved();
      await move(model, path, destination);
    }
    return async () => {
      await move(model, destination, path);
      if (replaced) await files.restore(replaced);
    };
  });
}

/** With no folder, each copy lies beside its original. */
export async function copyInto(model: Model, paths: string[], folder?: string): Promise<void> {
  const { files, documents, explorer } = model;
  await undoably(model, paths, ["copy", "Copied"], async (path) => {
    await Promise.all(documents.within(path).map((document) => document.save()));
    const into = !folder || folder === path ? parentOf(path) : folder;
    for (let count = 0; ; count++) {
      const copy = join(into, copyName(baseName(path), count, !!explorer.entry(path)?.isFolder));
      try {
        await files.copy(path, copy);
        explorer.reveal(copy);
        return undefined;
      } catch (error) {
        if (!hasCode(error, "file_exists")) throw error;
      }
    }
  });
}

export async function paste(model: Model, folder: string): Promise<void> {
  const { clipboard } = model.explorer.state;
  if (!clipboard) return;
  if (clipboard.cut) model.explorer.setClipboard([]);
  await (clipboard.cut ? moveInto : copyInto)(model, [...clipboard.paths], folder);
}

/** One file comes as it is, and anything else as a zip. */
export async function download(model: Model, paths: string[]): Promise<void> {
  const { files, explorer } = model;
  const [first = ""] = paths;
  await attempt(`Could not download ${describe(paths)}`, async () => {
    await model.session.use();
    const entry = explorer.entry(first);
    if (paths.length === 1 && entry && !entry.isFolder) return files.download(first);
    // A link to a folder would be stored as a link, and a viewer may not read the root's parent.
    const whole = paths.length === 1 && (!entry || entry.isLink);
    const folder = whole ? first : sharedFolder(paths);
    const url = files.zipUrl(
      folder,
      whole ? [] : paths.map((path) => path.slice(folder.length + 1)),
    );
    if (url.length > MAX_URL_LENGTH) throw new Error("That is too many. Download their folder.");
    await files.downloadFrom(url);
  });
}

export async function copyPaths(paths: string[], from = ""): Promise<void> {
  const text = paths.map((path) => (from ? path.slice(from.length + 1) : path)).join("\n");
  await attempt("Could not copy the path", () => copyText(text));
}

export function chooseUpload(model: Model, folder: string, kind: "files" | "folder"): void {
  const picker = document.createElement("input");
  Object.assign(picker, { type: "file", multiple: true, webkitdirectory: kind === "folder" });
  picker.onchange = async () => {
    const { upload } = await import("./uploading");
    await upload(model, folder, [...(picker.files ?? [])]);
  };
  picker.click();
}

export async function showTrash(model: Model): Promise<void> {
  await model.session.use();
  await (await import("./TrashDialog")).showTrash(model);
}
