import { hasCode } from "../api/client";
import { baseName, join, parentOf, splitExtension } from "../files/paths";
import { confirm } from "../ui/confirm";
import { attempt, toast } from "../ui/toasts";
import { currentArea, focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { FileDocument } from "./document";
import { encode } from "./encoding";

/** Brings a file to the front of the editor, and leaves the keyboard where it is. */
export function showFile({ session, documents, timeline }: Model, path: string): void {
  void session.use();
  timeline.showDiff(null);
  documents.open(path);
}

export function openFile(model: Model, path: string): void {
  showFile(model, path);
  focusArea("editor");
}

/** Saves and closes. Asks first if there is text that could not be saved. */
export async function closeFile({ documents }: Model, document: FileDocument): Promise<void> {
  const hadFocus = currentArea() === "editor";
  if (document.unsaved) await document.save();
  if (document.unsaved) {
    const title = `Close ${baseName(document.state.path)} without saving?`;
    const body = "The text in this tab is not in the sandbox, and will be lost.";
    if (!(await confirm({ title, body, action: "Discard", danger: true }))) return;
  }
  documents.discard(document);
  if (hadFocus) focusArea("editor");
}

/** Settles a conflict by saving the edits under a new name and showing the version on disk. */
export async function keepBoth(model: Model, document: FileDocument): Promise<void> {
  const { path, buffer, format } = document.state;
  if (!buffer) return;
  await attempt("Could not save a copy", async () => {
    const copy = await saveCopy(model, path, encode({ text: buffer.text, format }));
    document.takeTheirs();
    toast(`Your version is now ${baseName(copy)}`, {
      action: { label: "Open", onClick: () => openFile(model, copy) },
    });
  });
}

async function saveCopy({ files }: Model, path: string, content: BodyInit): Promise<string> {
  const [stem, extension] = splitExtension(baseName(path));
  for (let count = 1; ; count++) {
    const copy = join(parentOf(path), `${stem}.mine${count > 1 ? count : ""}${extension}`);
    try {
      await files.write(copy, content, "absent");
      return copy;
    } catch (error) {
      if (!hasCode(error, "file_exists")) throw error;
    }
  }
}
