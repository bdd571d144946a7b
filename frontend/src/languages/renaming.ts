import { LSPPlugin } from "@codemirror/lsp-client";
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { type EditorView, showTooltip, type Tooltip } from "@codemirror/view";
import { PencilOff } from "lucide-react";
import type * as lsp from "vscode-languageserver-protocol";
import { api } from "../api/client";
import { displayPath } from "../files/paths";
import { plural } from "../ui/plural";
import { attempt, toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { applyLate } from "./changes";
import { Client } from "./client";
import { askAt, pathOf, spanOf, uriOf } from "./positions";

const LIBRARY = /\/(node_modules|site-packages|dist-packages)\//;

const setBox = StateEffect.define<Tooltip | null>();
export const renameBox = StateField.define<Tooltip | null>({
  create: () => null,
  update(box, { effects, changes }) {
    const effect = effects.find((each) => each.is(setBox));
    if (effect) return effect.value;
    return box && !changes.empty ? { ...box, pos: changes.mapPos(box.pos) } : box;
  },
  provide: (field) => showTooltip.from(field),
});

export async function rename(model: Model, view: EditorView): Promise<void> {
  const client = LSPPlugin.get(view)?.client;
  if (!(client instanceof Client)) return;
  await attempt("Could not rename", async () => {
    const span = await renamable(client, view);
    if (!span) return toast("There is nothing here that can be renamed", { icon: PencilOff });
    const oldName = view.state.sliceDoc(span.from, span.to);
    const answer = await askForName(view, span.from, oldName);
    if (!answer || answer.newName === oldName) return;

    await model.documents.pendingSaves();
    const { at, newName } = answer;
    const asked = askAt<lsp.WorkspaceEdit>(view, at, "rename", { newName });
    const seen = new Map(client.workspace.files.map(({ path, doc }) => [path, doc]));
    const edits = editsByPath(await asked);
    if (edits.size === 0) throw new Error(`The language server found no way to rename ${oldName}.`);
    await apply(model, client, oldName, edits, seen);
    if (edits.size > 1) toast(`Renamed ${oldName} to ${newName} in ${plural(edits.size, "file")}`);
  });
}

async function renamable(client: Client, view: EditorView) {
  const { state } = view;
  const provider = client.serverCapabilities?.renameProvider;
  const word = state.wordAt(state.selection.main.head);
  if (typeof provider !== "object" || !provider.prepareProvider) return provider ? word : null;
  const at = state.selection.main.head;
  const answer = await askAt<lsp.PrepareRenameResult>(view, at, "prepareRename");
  if (!answer || view.state.doc !== state.doc) return null;
  if ("defaultBehavior" in answer) return word;
  return spanOf(state.doc, "range" in answer ? answer.range : answer);
}

/** The place comes with the name, because other people may type meanwhile. */
function askForName(view: EditorView, pos: number, oldName: string) {
  return new Promise<{ at: number; newName: string } | null>((resolve) => {
    const dom = document.createElement("div");
    dom.className = "cm-renameBox";
    const input = dom.appendChild(document.createElement("input"));
    Object.assign(input, { value: oldName, ariaLabel: "New name", spellcheck: false });
    dom.appendChild(document.createElement("small")).append("Enter to rename, Esc to cancel");
    const finish = (newName: string) => {
      const at = view.state.field(renameBox, false)?.pos;
      resolve(newName && at !== undefined ? { at, newName } : null);
      input.onblur = null;
      view.dispatch({ effects: setBox.of(null) });
    };
    // Later, because the editor may be in the middle of removing the box.
    input.onblur = () => queueMicrotask(() => finish(""));
    input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      finish(event.key === "Enter" ? input.value.trim() : "");
      view.focus();
    };
    view.dispatch({ effects: setBox.of({ pos, create: () => ({ dom }) }) });
    input.focus({ preventScroll: true });
    input.select();
  });
}

function editsByPath(edit: lsp.WorkspaceEdit | null): Map<string, lsp.TextEdit[]> {
  const lists =
    edit?.documentChanges?.map((change): [string, lsp.TextEdit[]] => {
      if (!("edits" in change)) throw new Error("That would move a file. Rename it in the tree.");
      return [change.textDocument.uri, change.edits as lsp.TextEdit[]];
    }) ?? Object.entries(edit?.changes ?? {});
  const byPath = new Map<string, lsp.TextEdit[]>();
  for (const [uri, edits] of lists) {
    const path = pathOf(uri);
    if (!path || LIBRARY.test(path)) {
      throw new Error(`That would change a library: ${displayPath(path ?? uri)}`);
    }
    if (edits.length > 0) byPath.set(path, [...(byPath.get(path) ?? []), ...edits]);
  }
  return byPath;
}

/** Closed files go first: they may refuse, and then nothing has changed. */
async function apply(
  model: Model,
  client: Client,
  oldName: string,
  edits: Map<string, lsp.TextEdit[]>,
  seen: Map<string, Text>,
): Promise<void> {
  const files = [...edits]
    .filter(([path]) => !seen.has(path))
    .map(([path, list]) => ({
      path,
      edits: list.map(({ range: { start, end }, newText }) => {
        if (start.line !== end.line) throw new Error("The language server's edit spans lines.");
        return { line: start.line, start: start.character, end: end.character, text: newText };
      }),
    }));
  for (const [path, doc] of seen) {
    // A server also counts a lone CR as a line's end, and the editor does not.
    for (const { from, to } of (edits.get(path) ?? []).map(({ range }) => spanOf(doc, range))) {
      if (from === to || doc.sliceString(from, to) === oldName) continue;
      throw new Error(`${displayPath(path)} does not have ${oldName} where the server expects it.`);
    }
  }
  if (files.length > 0) {
    await api.POST("/api/v1/sandboxes/{sandbox_id}/language/rename", {
      params: { path: { sandbox_id: model.session.id } },
      body: { old_name: oldName, files },
    });
  }
  for (const [path, doc] of seen) {
    const view = client.workspace.getFile(uriOf(path))?.getView();
    const list = edits.get(path);
    if (!list) continue;
    if (!view) throw new Error(`${displayPath(path)} was closed meanwhile, and was not changed.`);
    const changes = list.map(({ range, newText }) => ({ ...spanOf(doc, range), insert: newText }));
    applyLate(view, doc, changes, "rename");
  }
}
