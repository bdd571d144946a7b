import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
  completionStatus,
  insertCompletionText,
  pickedCompletion,
  selectedCompletion,
  snippet,
  startCompletion,
} from "@codemirror/autocomplete";
import { language, syntaxTree } from "@codemirror/language";
import { LSPPlugin } from "@codemirror/lsp-client";
import { type EditorState, type Extension, Prec, type Text } from "@codemirror/state";
import { EditorView, keymap, type ViewUpdate } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";
import { renderDocumentation } from "./documentation";
import { askAt, spanOf } from "./positions";

// The library's own source never resolves an item, which is how TypeScript gives its documentation
// and the import that it needs.

const NAME_BEFORE = /[\p{L}\p{N}_$]*$/u;
const NAME = /^[\p{L}\p{N}_$]*$/u;
const SNIPPET = 2;
/** By CompletionItemKind. */
const KINDS = `text text method function class property variable class interface module property
  constant constant class keyword text constant file text file constant constant class property
  keyword type`.split(/\s+/);
const SIGNS: Record<string, string> = { method: "ƒ", function: "ƒ", module: "m", text: "·" };

export const completion: Extension = [
  autocompletion({ override: [complete], addToOptions: [{ render: kindSign, position: 20 }] }),
  EditorView.updateListener.of(followTyping),
  Prec.highest(
    keymap.of([
      { key: "Tab", run: acceptCompletion },
      { key: "Enter", run: closeIfTypedOut },
    ]),
  ),
];

function nameBefore(state: EditorState, at: number): string {
  const start = Math.max(state.doc.lineAt(at).from, at - 200);
  return NAME_BEFORE.exec(state.sliceDoc(start, at))?.[0] ?? "";
}

function isTrigger(view: EditorView, character: string): boolean {
  const provider = LSPPlugin.get(view)?.client.serverCapabilities?.completionProvider;
  return character !== " " && provider?.triggerCharacters?.includes(character) === true;
}

/** Opens the list as a name begins, and closes it as the name ends. */
function followTyping({ transactions, state, view, docChanged }: ViewUpdate): void {
  const typed = transactions.some((step) => step.isUserEvent("input.type"));
  if (!docChanged || !(typed || transactions.some((step) => step.isUserEvent("delete")))) return;
  const { head } = state.selection.main;
  const around = syntaxTree(state).resolveInner(head, -1);
  const inString = /String/.test(around.name);
  const isProse = /Comment|Number|JSXText/.test(around.name) || (inString && head >= around.to);
  const name = nameBefore(state, head);
  if (!isProse && isTrigger(view, state.sliceDoc(head - 1, head))) {
    if (typed) startCompletion(view);
  } else if (!name) {
    closeCompletion(view);
  } else if (typed && !isProse && !inString && !completionStatus(state) && /^\D/.test(name)) {
    startCompletion(view);
  }
}

/** After a name that is whole already, Enter means a new line. */
function closeIfTypedOut(view: EditorView): boolean {
  const { state } = view;
  const typed = nameBefore(state, state.selection.main.head);
  if (selectedCompletion(state)?.label === typed) closeCompletion(view);
  return false;
}

async function complete({ view, state, pos }: CompletionContext): Promise<CompletionResult | null> {
  if (!view) return null;
  const last = state.sliceDoc(pos - 1, pos);
  const context = isTrigger(view, last)
    ? { triggerKind: 2, triggerCharacter: last }
    : { triggerKind: 1 };
  const asked = askAt<lsp.CompletionList | lsp.CompletionItem[]>(view, pos, "completion", {
    context,
  });
  const answer = await asked.catch(() => null);
  const { items, isIncomplete } = Array.isArray(answer)
    ? { items: answer, isIncomplete: false }
    : (answer ?? { items: [] });
  const from = pos - nameBefore(state, pos).length;
  const options = items.map((item) => optionFor(view, item, state.doc, from));
  return { from, options, validFor: isIncomplete ? undefined : NAME };
}

function rangeOf(item: lsp.CompletionItem): lsp.Range | undefined {
  const edit = item.textEdit;
  return edit && ("range" in edit ? edit.range : edit.insert);
}

function optionFor(view: EditorView, item: lsp.CompletionItem, doc: Text, at: number): Completion {
  let resolved: Promise<lsp.CompletionItem> | undefined;
  const resolve = () => {
    resolved ??= resolveItem(view, item);
    return resolved;
  };
  const label = String(item.label).trim();
  const note = item.labelDetails?.description ?? item.labelDetails?.detail;
  return {
    label: label.replace(/\?$/, ""),
    detail: note && String(note).trim().slice(0, 80),
    type: KINDS[Number(item.kind)],
    sortText: item.sortText && `${item.sortText} ${label}`,
    info: async () => {
      const { detail, documentation } = await resolve();
      if (!documentation && detail === label) return null;
      const signature = { language: view.state.facet(language)?.name ?? "", value: detail ?? "" };
      return renderDocumentation(view, [signature, documentation], "plaintext");
    },
    apply: (_, option, from, to) => {
      const range = rangeOf(item);
      // An item may reach further back than the list, as `?.name` does over the dot.
      const start = range ? Math.max(0, from + spanOf(doc, range).from - at) : from;
      insert(view, item, option, Math.min(start, to), to);
      void resolve().then(({ additionalTextEdits }) => addImports(view, doc, additionalTextEdits));
    },
  };
}

async function resolveItem(view: EditorView, item: lsp.CompletionItem) {
  const client = LSPPlugin.get(view)?.client;
  if (!client?.serverCapabilities?.completionProvider?.resolveProvider) return item;
  const asked = client.request<unknown, lsp.CompletionItem>("completionItem/resolve", item);
  return { ...item, ...(await asked.catch(() => null)) };
}

function insert(
  view: EditorView,
  item: lsp.CompletionItem,
  option: Completion,
  from: number,
  to: number,
) {
  const text = String(item.textEdit?.newText ?? item.insertText ?? item.label);
  if (item.insertTextFormat === SNIPPET) {
    const fields = text.replace(
      /\\([$}\\])|\$(\d+)/g,
      (_, plain, field) => plain ?? `\${${field}}`,
    );
    snippet(fields)(view, option, from, to);
  } else {
    const annotations = pickedCompletion.of(option);
    view.dispatch({ ...insertCompletionText(view.state, text, from, to), annotations });
  }
}

/** The edits are for the text as it was, so they hold only if all before their end is the same. */
function addImports(view: EditorView, before: Text, edits: lsp.TextEdit[] | undefined): void {
  const changes = (edits ?? []).map(({ range, newText }) => ({
    ...spanOf(before, range),
    insert: String(newText).replaceAll("\r\n", "\n"),
  }));
  const end = Math.max(0, ...changes.map(({ to }) => to));
  if (changes.length > 0 && view.state.sliceDoc(0, end) === before.sliceString(0, end)) {
    view.dispatch({ changes, userEvent: "input.complete" });
  }
}

function kindSign({ type = "text" }: Completion): HTMLElement {
  const sign = document.createElement("span");
  sign.className = "cm-completionKind";
  sign.ariaHidden = "true";
  Object.assign(sign.dataset, { kind: type, sign: SIGNS[type] ?? type.charAt(0) });
  return sign;
}
