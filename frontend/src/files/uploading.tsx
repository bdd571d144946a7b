import { hasCode, messageOf } from "../api/client";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { plural } from "../ui/plural";
import { showError, toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { describe } from "./actions";
import { baseName, copyName, join } from "./paths";

/** A file, or else an empty folder. `top` is the name that appears in the folder uploaded to. */
interface Item {
  top: string;
  rest: string;
  file: File | null;
}

type Choice = "replace" | "both" | "skip";

const AT_ONCE = 4;
/** Each file costs a round trip, so in the progress it counts for this many bytes more. */
const FILE_COST = 64 * 1024;
const NAMES_LISTED = 5;
let lastId = 0;

/** Uploads what was picked or dropped. A cancel keeps the files that are whole, and no other. */
export async function upload(
  model: Model,
  folder: string,
  sources: (File | FileSystemEntry)[],
): Promise<void> {
  const { explorer } = model;
  const id = ++lastId;
  const stop = new AbortController();
  const show = (label: string, done: number) =>
    explorer.setUpload(id, { label, done, cancel: () => stop.abort() });
  const warn = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  try {
    show("Preparing the upload…", 0);
    const found: Item[] = [];
    for (const source of sources) await collect(source, found, stop.signal);
    await model.session.use();
    const { items, replaced } = await settleClashes(model, folder, found);
    if (items.length === 0) return;
    const tops = [...new Set(items.map(({ top }) => join(folder, top)))];
    explorer.reveal(tops[0] ?? folder, tops);
    const { sent, failures } = await send(model, folder, items, replaced, stop, show);
    const count = `${sent} of ${plural(items.length, "file")}`;
    if (failures.length > 0) {
      const detail = `${failures[0]} ${count} arrived.`;
      toast(`Could not upload all of ${describe(tops)}`, { detail, error: true });
    } else {
      toast(stop.signal.aborted ? `Upload cancelled after ${count}` : `Uploaded ${describe(tops)}`);
    }
  } catch (error) {
    if (!stop.signal.aborted) showError("Could not upload", error);
  } finally {
    removeEventListener("beforeunload", warn);
    explorer.setUpload(id, null);
  }
}

async function collect(source: File | FileSystemEntry, items: Item[], signal: AbortSignal) {
  const path = source instanceof File ? source.webkitRelativePath : source.fullPath.slice(1);
  const [top = ""] = (path || source.name).split("/");
  const add = (file: File | null) => items.push({ top, rest: path.slice(top.length), file });
  signal.throwIfAborted();
  if (source instanceof File) {
    add(source);
  } else if (source.isFile) {
    add(await new Promise<File>((...ends) => (source as FileSystemFileEntry).file(...ends)));
  } else {
    const reader = (source as FileSystemDirectoryEntry).createReader();
    const next = () => new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    let batch = await next();
    if (batch.length === 0) add(null);
    for (; batch.length > 0; batch = await next()) {
      for (const entry of batch) await collect(entry, items, signal);
    }
  }
}

/** What to upload, and the names that may be written over. */
async function settleClashes({ files }: Model, folder: string, items: Item[]) {
  const there = await files.names(folder);
  const taken = new Set([...there.folders, ...there.files]);
  const tops = new Set(items.map(({ top }) => top));
  const clashes = new Set([...tops].filter((top) => taken.has(top)));
  const replaced = new Set<string>();
  if (clashes.size === 0) return { items, replaced };
  const choice = await ask<Choice>((done) => (
    <ClashDialog folder={folder} names={[...clashes]} onChoice={done} />
  ));
  if (choice === "replace") return { items, replaced: clashes };
  if (choice !== "both") {
    return { items: items.filter(({ top }) => choice && !clashes.has(top)), replaced };
  }
  const renamed = new Map<string, string>();
  for (const { top, rest, file } of items) {
    for (let count = 1; clashes.has(top) && !renamed.has(top); count++) {
      const name = copyName(top, count, rest !== "" || !file);
      if (!taken.has(name) && !tops.has(name)) renamed.set(top, name);
      taken.add(name);
    }
  }
  return {
    items: items.map((item) => ({ ...item, top: renamed.get(item.top) ?? item.top })),
    replaced,
  };
}

async function send(
  { files }: Model,
  folder: string,
  items: Item[],
  replaced: Set<string>,
  stop: AbortController,
  show: (label: string, done: number) => void,
) {
  const { signal } = stop;
  const cost = ({ file }: Item) => (file?.size ?? 0) + FILE_COST;
  const total = items.reduce((sum, item) => sum + cost(item), 0);
  const queue = items.values();
  const failures: string[] = [];
  let done = 0;
  let sent = 0;

  async function sendOne(item: Item) {
    const path = join(folder, item.top + item.rest);
    const place = items.length > 1 ? ` (${sent + 1} of ${items.length})` : "";
    let counted = 0;
    function onProgress(part: number) {
      done += (part - counted) * cost(item);
      counted = part;
      if (!signal.aborted) show(baseName(path) + place, Math.min(done / total, 1));
    }
    onProgress(0);
    try {
      if (item.file)
        await files.upload(path, item.file, replaced.has(item.top), { signal, onProgress });
      else await files.makeFolder(path);
      sent++;
    } catch (error) {
      if (!item.file && hasCode(error, "file_exists")) sent++;
      else if (!signal.aborted) failures.push(`${baseName(path)}: ${messageOf(error)}`);
      // These would fail for every other file too.
      if (hasCode(error, "disk_full", "offline", "signed_out", "sandbox_not_running")) stop.abort();
    }
    onProgress(1);
  }

  async function work() {
    for (const item of queue) if (!signal.aborted) await sendOne(item);
  }

  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { sent, failures };
}

function ClashDialog(props: { folder: string; names: string[]; onChoice(choice?: Choice): void }) {
  const { folder, names, onChoice } = props;
  const more = names.length > NAMES_LISTED ? ` and ${names.length - NAMES_LISTED} more` : "";
  const title = `${describe(names)} already ${names.length > 1 ? "exist" : "exists"}`;
  return (
    <Dialog title={title} onClose={() => onChoice()}>
      <p className="muted">
        The folder {baseName(folder)} has {names.slice(0, NAMES_LISTED).join(", ") + more}.
        Replacing cannot be undone. In a folder, it writes over the files of the same name and keeps
        the rest.
      </p>
      <DialogActions>
        <Button onClick={() => onChoice("skip")}>Skip</Button>
        <Button data-autofocus onClick={() => onChoice("both")}>
          Keep both
        </Button>
        <Button variant="danger" onClick={() => onChoice("replace")}>
          Replace
        </Button>
      </DialogActions>
    </Dialog>
  );
}
