import { LSPPlugin } from "@codemirror/lsp-client";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { SearchX } from "lucide-react";
import type * as lsp from "vscode-languageserver-protocol";
import { openFile } from "../editor/actions";
import { attempt, toast } from "../ui/toasts";
import { hasModifier } from "../workbench/keys";
import type { Model } from "../workbench/model";
import { languages, type Place } from "./languages";
import { askAt, pathOf, startOf, uriOf } from "./positions";
import { referencesTab } from "./tabs";

const MOST_PLACES = 2000;
const MOST_FILES_READ = 100;
const LARGEST_READ = 2 * 1024 * 1024;

type Locations = lsp.Location | lsp.Location[] | lsp.LocationLink[];

function placesOf(answer: Locations | null): Place[] {
  return [answer ?? []]
    .flat()
    .slice(0, MOST_PLACES)
    .flatMap((found) => {
      const [uri, range] =
        "uri" in found ? [found.uri, found.range] : [found.targetUri, found.targetSelectionRange];
      const path = pathOf(uri);
      return path ? [{ path, text: "", ...startOf(range) }] : [];
    });
}

export function nameAtCursor({ state }: EditorView): string {
  const word = state.wordAt(state.selection.main.head);
  return word ? state.sliceDoc(word.from, word.to) : "";
}

function sayNone(what: string, name: string): void {
  toast(name ? `No ${what} found for ${name}` : `No ${what} found`, { icon: SearchX });
}

export async function goToDefinition(model: Model, view: EditorView): Promise<void> {
  await attempt("Could not find the definition", async () => {
    const name = nameAtCursor(view);
    const at = view.state.selection.main.head;
    const [place] = placesOf(await askAt<Locations>(view, at, "definition"));
    if (place) openFile(model, place.path, place);
    else sayNone("definition", name);
  });
}

export async function findReferences(model: Model, view: EditorView): Promise<void> {
  await attempt("Could not find the references", async () => {
    const name = nameAtCursor(view);
    const context = { includeDeclaration: true };
    const at = view.state.selection.main.head;
    const places = placesOf(await askAt<Locations>(view, at, "references", { context }));
    if (places.length === 0) return sayNone("references", name);
    const paths = [...new Set(places.map(({ path }) => path))].slice(0, MOST_FILES_READ);
    const texts = await Promise.all(paths.map((path) => linesOf(model, view, path)));
    for (const place of places) {
      const line = texts[paths.indexOf(place.path)]?.[place.line - 1] ?? "";
      place.text = line.trim().slice(0, 200) || name;
    }
    places.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line || a.column - b.column);
    languages.setReferences({ name, places });
    model.dock.open(referencesTab, null);
  });
}

async function linesOf({ files }: Model, view: EditorView, path: string): Promise<string[]> {
  const open = LSPPlugin.get(view)?.client.workspace.getFile(uriOf(path));
  if (open) return open.doc.toJSON();
  const read = await files.read(path, LARGEST_READ).catch(() => null);
  return read ? new TextDecoder().decode(read.bytes).split(/\r\n?|\n/) : [];
}

const setLink = StateEffect.define<DecorationSet>();
const link = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (value, { effects, docChanged }) =>
    effects.find((effect) => effect.is(setLink))?.value ?? (docChanged ? Decoration.none : value),
  provide: (field) => EditorView.decorations.from(field),
});
const linkMark = Decoration.mark({ class: "cm-definitionLink" });

function wordUnder(view: EditorView, event: MouseEvent) {
  const at = hasModifier(event) && !event.shiftKey ? view.posAtCoords(event) : null;
  const word = at === null ? null : view.state.wordAt(at);
  // Past a line's end, the nearest position is still in its last word.
  return word && event.clientX <= (view.coordsAtPos(word.to, -1)?.right ?? 0) ? word : null;
}

function underline(view: EditorView, word: { from: number; to: number } | null): void {
  const shown = view.state.field(link).iter();
  if ((shown.value ? shown.from : undefined) === word?.from) return;
  const marks = word ? Decoration.set(linkMark.range(word.from, word.to)) : Decoration.none;
  view.dispatch({ effects: setLink.of(marks) });
}

/** With Ctrl held, or Command on a Mac, a name is a link to its definition. */
export function definitionLinks(model: Model): Extension {
  const handlers = EditorView.domEventHandlers({
    mousemove: (event, view) => underline(view, wordUnder(view, event)),
    keyup: (_, view) => underline(view, null),
    mouseleave: (_, view) => underline(view, null),
    mousedown(event, view) {
      const word = event.button === 0 && wordUnder(view, event);
      if (!word) return false;
      view.dispatch({ selection: { anchor: word.from }, effects: setLink.of(Decoration.none) });
      view.focus();
      void goToDefinition(model, view);
      return true;
    },
  });
  return [link, handlers];
}
