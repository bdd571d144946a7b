import { baseName } from "../files/paths";
import { confirm } from "../ui/confirm";
import { attempt, toast } from "../ui/toasts";
import { focusArea } from "../workbench/focus";
import { saveEdits } from "../workbench/lifecycle";
import type { Model } from "../workbench/model";
import { type Checkpoint, createCheckpoint, removeCheckpoint, restoreFile } from "./api";
import { mention } from "./labels";

/** Returns whether it was taken. */
export async function takeCheckpoint(model: Model, name: string): Promise<boolean> {
  const { session, documents, timeline } = model;
  const taken = await attempt("Could not take a checkpoint", async () => {
    await saveEdits(model);
    return createCheckpoint(session.id, name || null);
  });
  if (taken && documents.state.open.some(({ edited }) => edited)) {
    toast("The checkpoint lacks some edits", { detail: "They are not saved yet.", error: true });
  }
  await timeline.reload();
  return taken !== undefined;
}

export async function restoreCheckpoint(model: Model, checkpoint: Checkpoint): Promise<void> {
  const title = `Restore ${mention(checkpoint)}?`;
  const what = checkpoint.has_memory
    ? "The whole disk, the terminals and the running programs go back to how they were then."
    : "The whole disk goes back to how it was then, and terminals and running programs end.";
  const body = `${what} The present is checkpointed first, so you can undo this.`;
  if (!(await confirm({ title, body, action: "Restore" }))) return;
  await attempt("Could not restore the checkpoint", () => saveAndRestore(model, checkpoint));
}

export async function undoRestore(model: Model, undo: Checkpoint): Promise<void> {
  await attempt("Could not undo the restore", async () => {
    await saveAndRestore(model, undo);
    model.timeline.forgetRestore();
    toast("The restore is undone");
  });
}

async function saveAndRestore(model: Model, checkpoint: Checkpoint): Promise<void> {
  await saveEdits(model);
  await model.timeline.restore(checkpoint);
  // The button that was pressed is gone by now, and the focus with it.
  if (document.activeElement === document.body) focusArea("files");
}

export async function deleteCheckpoint({ timeline }: Model, checkpoint: Checkpoint): Promise<void> {
  const title = `Delete ${mention(checkpoint)}?`;
  const body = "It can no longer be restored. The sandbox and its forks are not affected.";
  if (!(await confirm({ title, body, action: "Delete", danger: true }))) return;
  await attempt("Could not delete the checkpoint", () => removeCheckpoint(checkpoint));
  await timeline.reload();
  focusArea("files");
}

/** Asks first if that `replaces` a present version, which nothing keeps. */
export async function bringBack(
  model: Model,
  checkpoint: Checkpoint,
  path: string,
  replaces: boolean,
): Promise<void> {
  const name = baseName(path);
  const body = `The version from ${mention(checkpoint)} replaces the present one, which is not kept.`;
  const question = { title: `Bring back ${name}?`, body, action: "Bring back" };
  if (replaces && !(await confirm(question))) return;
  await attempt(`Could not bring back ${name}`, async () => {
    await saveEdits(model);
    await restoreFile(checkpoint, path);
    model.timeline.compareAgain();
    toast(`Brought back ${name}`);
  });
}
