/** Tab and Shift-Tab, which ask the kernel. */

import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  startCompletion,
} from "@codemirror/autocomplete";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { type EditorView, keymap, showTooltip, type Tooltip } from "@codemirror/view";
import type { Notebook } from "./notebook";
import { ansiNodes } from "./outputs/ansi";
import { fromCodePoints, toCodePoints } from "./protocol";

const MAX_HELP_LENGTH = 50_000;
const setHelp = StateEffect.define<Tooltip | null>();
const help = StateField.define<Tooltip | null>({
  create: () => null,
  update(tooltip, { effects, docChanged, selection }) {
    const effect = effects.findLast((effect) => effect.is(setHelp));
    if (effect) return effect.value;
    return docChanged || selection ? null : tooltip;
  },
  provide: (field) => showTooltip.from(field),
});

export function kernelAssistance(notebook: Notebook): Extension {
  return [
    help,
    autocompletion({
      activateOnTyping: false,
      icons: false,
      interactionDelay: 0,
      override: [(context) => complete(notebook, context)],
    }),
    keymap.of([
      {
        key: "Tab",
        run: (view) => acceptCompletion(view) || (followsCode(view) && startCompletion(view)),
        shift: (view) => {
          if (followsCode(view)) void inspect(notebook, view);
          return followsCode(view);
        },
      },
      { key: "Escape", run: closeHelp, stopPropagation: true },
    ]),
  ];
}

/** Otherwise Tab and Shift-Tab change the indentation. */
function followsCode({ state }: EditorView): boolean {
  const { empty, head } = state.selection.main;
  return empty && state.sliceDoc(state.doc.lineAt(head).from, head).trim() !== "";
}

function closeHelp(view: EditorView): boolean {
  if (!view.state.field(help, false)) return false;
  view.dispatch({ effects: setHelp.of(null) });
  return true;
}

async function complete(
  notebook: Notebook,
  { state, pos, view }: CompletionContext,
): Promise<CompletionResult | null> {
  const code = state.doc.toString();
  const cursor = toCodePoints(code, pos);
  const reply = await notebook.request({ type: "complete", code, cursor }).catch(() => null);
  const [first, second] = reply?.matches ?? [];
  if (!reply || !first) return null;
  const from = fromCodePoints(code, reply.start);
  const to = fromCodePoints(code, reply.end);
  if (!second && view?.state.doc === state.doc) {
    const selection = { anchor: from + first.text.length };
    view.dispatch({ changes: { from, to, insert: first.text }, selection, userEvent: "input" });
    return null;
  }
  const options = reply.matches.map(({ text, type }, index) => ({
    label: text,
    detail: type?.startsWith("<") ? undefined : (type ?? undefined),
    // The kernel's order puts what is private or magic last.
    sortText: String(index).padStart(6, "0"),
  }));
  return { from, to, options, validFor: /^[\w.%]*\w$|^$/ };
}

async function inspect(notebook: Notebook, view: EditorView): Promise<void> {
  const { doc, selection } = view.state;
  const pos = selection.main.head;
  const code = doc.toString();
  const cursor = toCodePoints(code, pos);
  const reply = await notebook.request({ type: "inspect", code, cursor }).catch(() => null);
  if (view.state.doc !== doc || !view.hasFocus) return;
  const idle = notebook.state.connected && notebook.state.status?.kernel.state === "idle";
  const none = idle ? "The kernel knows nothing about this." : "Help needs an idle kernel.";
  const dom = document.createElement("pre");
  dom.className = "cell-help";
  dom.role = "tooltip";
  dom.tabIndex = -1;
  dom.append(ansiNodes((reply?.text ?? none).slice(0, MAX_HELP_LENGTH).trimEnd()));
  view.dispatch({ effects: setHelp.of({ pos, create: () => ({ dom }) }) });
}
