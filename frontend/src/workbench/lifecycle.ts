import { isMicroVm } from "../runtimes/runtimes";
import { forkCopy } from "../sharing/forkCopy";
import { confirm } from "../ui/confirm";
import { attempt, toast } from "../ui/toasts";
import { openWaitingTab } from "../ui/waitingTab";
import { focusArea } from "./focus";
import type { Model } from "./model";
import { SandboxStorage } from "./storage";

/** Gets what is in the editor onto the disk, waking the sandbox only if there is any. */
export async function saveEdits({ session, documents }: Model): Promise<void> {
  if (documents.hasUnsaved) await session.use();
  await documents.saveAll();
}

/** Saves, forks and opens the fork in a new tab, laid out like this one. Call it from a click. */
export async function forkSandbox(model: Model, checkpointId?: string): Promise<void> {
  const { session, storage } = model;
  const { sandbox } = session.state;
  if (sandbox && !session.isOwner) return forkCopy(sandbox, () => saveEdits(model));
  const tab = openWaitingTab("Forking…");
  const fork = await attempt("Could not fork the sandbox", async () => {
    if (!checkpointId) await saveEdits(model);
    return session.fork(checkpointId);
  });
  if (!fork) return tab?.close();

  // Drafts go along too, so an edit that could not be saved is not missing from the fork. They
  // and the open files belong to the present, though, and not to a checkpoint.
  if (!checkpointId) storage.copyTo(new SandboxStorage(fork.id));
  const href = `${location.origin}/s/${fork.id}`;
  const opened = tab !== null && !tab.closed;
  if (opened) tab.location.replace(href);
  toast(`Forked as ${fork.name}`, {
    detail: opened ? "It is open in a new tab." : undefined,
    action: { label: "Open fork", href, newTab: true },
  });
}

export async function startSandbox({ session }: Model): Promise<void> {
  await session.start();
  // The button that was pressed is gone by now, and the focus with it.
  if (session.live && document.activeElement === document.body) focusArea("terminal");
}

export async function stopSandbox({ session, documents }: Model): Promise<void> {
  const body = isMicroVm(session.state.sandbox)
    ? "Its terminals and running programs are saved with its files, and carry on when it starts."
    : "Its terminals and running programs end. Its files are kept.";
  if (!(await confirm({ title: "Stop this sandbox?", body, action: "Stop" }))) return;
  await documents.saveAll();
  await attempt("Could not stop the sandbox", () => session.change("stop"));
}

export async function pauseSandbox({ session, documents }: Model): Promise<void> {
  await documents.saveAll();
  await attempt("Could not pause the sandbox", () => session.change("pause"));
}

export async function archiveSandbox({ session, documents }: Model): Promise<void> {
  const what = isMicroVm(session.state.sandbox)
    ? "Its running programs, disk and checkpoints move to the archive."
    : "Its terminals and running programs end, and its disk and checkpoints move to the archive.";
  const body = `${what} Starting it brings them back.`;
  if (!(await confirm({ title: "Archive this sandbox?", body, action: "Archive" }))) return;
  await documents.saveAll();
  await attempt("Could not archive the sandbox", () => session.change("archive"));
}

export async function leaveQueue({ session }: Model): Promise<void> {
  await attempt("Could not cancel the start", () => session.change("stop"));
}

export async function restartSandbox({ session }: Model): Promise<void> {
  const body = "Its terminals and running programs are ended at once. Its files are kept.";
  if (!(await confirm({ title: "Restart this sandbox?", body, action: "Restart" }))) return;
  // No save first: a restart is the way out of a sandbox that hangs. Edits are saved after it.
  await attempt("Could not restart the sandbox", () => session.change("restart"));
}

export async function deleteSandbox({ session, documents, storage }: Model): Promise<void> {
  const title = `Delete ${session.state.sandbox?.name}?`;
  const body = "Its disk and every file on it are deleted for good. Its forks are not affected.";
  if (!(await confirm({ title, body, action: "Delete", danger: true }))) return;
  await attempt("Could not delete the sandbox", async () => {
    await session.delete();
    for (const document of documents.state.open) documents.discard(document);
    storage.clear();
    location.assign("/");
  });
}
