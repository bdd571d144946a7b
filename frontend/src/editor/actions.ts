import { hasCode } from "../api/client";
import { baseName, join, parentOf, splitExtension } from "../files/paths";
import { confirm } from "../ui/confirm";
import { attempt, toast } from "../ui/toasts";
import { currentArea, focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import { FileDocument, type Position } from "./document";
import type { OpenDocument } from "./documents";
import { fileOf } from "./fileState";
import { FORMATTERS } from "./plugins";
import { formatOnSave } from "./preferences";
import type { Request } from "./sync/link";

const EMPTY_NOTEBOOK = '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}\n';

/** Brings a file to the front of the editor, and leaves the keyboard where it is. */
export function showFile(model: Model, path: string, position?: Position): void {
  const { session, documents, timeline } = model;
  void session.use();
  timeline.showDiff(null);
  documents.open(path);
  const document = documents.state.open.find(({ state }) => state.path === path);
  if (position && document instanceof FileDocument) document.reveal(position);
}

export function openFile(model: Model, path: string, position?: Position): void {
  showFile(model, path, position);
  focusArea("editor");
}

/** A save that the user asked for. Only this kind formats, so that text never moves unasked. */
export async function saveFile(model: Model, document: OpenDocument): Promise<void> {
  const view = document instanceof FileDocument && document.state.buffer?.pane?.view;
  if (view && formatOnSave.value && !view.state.readOnly) {
    await attempt("Could not format the file", async () => {
      for (const format of FORMATTERS) await format(model, document.state.path, view);
    });
  }
  await document.save();
}

/** Makes an empty notebook in `folder`, under the first name that is free, and opens it. */
export async function createNotebook(model: Model, folder: string): Promise<void> {
  await attempt("Could not create a notebook", async () => {
    await model.session.use();
    const path = await writeNew(model, join(folder, "Untitled"), ".ipynb", EMPTY_NOTEBOOK);
    openFile(model, path);
  });
}

/** Saves, and asks whether to go on if there is text that could not be saved. */
async function mayClose(document: OpenDocument): Promise<boolean> {
  if (document.status !== "saved") await document.save();
  if (!document.unsaved) return true;
  const title = `Close ${baseName(document.state.path)} without saving?`;
  const body = "The text in this tab is not in its file, and will be lost.";
  return confirm({ title, body, action: "Discard", danger: true });
}

export async function closeFile({ documents }: Model, document: OpenDocument): Promise<void> {
  const hadFocus = currentArea() === "editor";
  if (document.unsaved && !(await mayClose(document))) return;
  documents.discard(document);
  if (hadFocus) focusArea("editor");
}

/** Switches a tab between a notebook and its text. */
export async function reopen({ session, documents }: Model, document: OpenDocument): Promise<void> {
  await session.use();
  if (!(await mayClose(document))) return;
  documents.reopen(document);
  focusArea("editor");
}

/** Settles a conflict by saving the edits under a new name and showing the version on disk. */
export async function keepBoth(model: Model, document: FileDocument): Promise<void> {
  const { path, file } = document.state;
  await attempt("Could not save a copy", async () => {
    const [stem, extension] = splitExtension(baseName(path));
    const content = fileOf(document.state);
    const copy = await writeNew(model, join(parentOf(path), `${stem}.mine`), extension, content);
    file?.takeTheirs();
    toast(`Your version is now ${baseName(copy)}`, {
      action: { label: "Open", onClick: () => openFile(model, copy) },
    });
  });
}

/** Hands the tab's text to the browser, for a user who cannot save it. */
export function downloadText({ state }: FileDocument): void {
  const href = URL.createObjectURL(new Blob([fileOf(state)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: baseName(state.path) }).click();
  URL.revokeObjectURL(href);
}

/** Changes a file's encoding or line ends, or reads it in another encoding. */
export async function convert({ state }: FileDocument, request: Request): Promise<void> {
  const failure = `Could not ${request.type === "reopen" ? "reopen" : "convert"} the file`;
  focusArea("editor");
  await attempt(failure, async () => state.file?.change(request));
}

/** Writes a new file, with a number after `stem` if that is needed, and returns its path. */
async function writeNew(
  { files }: Model,
  stem: string,
  extension: string,
  content: BodyInit,
): Promise<string> {
  for (let count = 1; ; count++) {
    const path = `${stem}${count > 1 ? count : ""}${extension}`;
    try {
      await files.write(path, content, "absent");
      return path;
    } catch (error) {
      if (!hasCode(error, "file_exists")) throw error;
    }
  }
}
