import { indentUnit } from "@codemirror/language";
import { Annotation, Prec, StateEffect, StateField, Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap } from "@codemirror/view";
import { editingExtensions } from "../../editor/extensions";
import { detectIndent, languageFor } from "../../editor/languages";
import { baseName } from "../../files/paths";
import { LINE_PX, type Spot, scrollTopFor } from "../listing";
import "./editor.css";

interface Options {
  path: string;
  text: string;
  lines: string | null;
  /** The default shows the marked lines. */
  scrollTop?: number;
  onEdit(text: string): void;
  onSave(): void;
  onRun(): void;
}

const PADDING_PX = 16;
const fromOutside = Annotation.define<true>();

/** One file in CodeMirror, set up as in the workbench. */
export class Editor {
  readonly path: string;
  /** Goes up with each change. */
  version = 0;
  readonly #view: EditorView;

  constructor(parent: HTMLElement, { path, text, lines, scrollTop, ...listener }: Options) {
    this.path = path;
    const [name, doc] = [baseName(path), linesOf(text)];
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    const [first = 0, last = first] = lines?.split("-").map(Number) ?? [];
    const key = (key: string, act: () => void) => ({
      key,
      run: () => {
        act();
        return true;
      },
    });
    this.#view = new EditorView({
      parent,
      doc,
      extensions: [
        Prec.high(keymap.of([key("Mod-Enter", listener.onRun), key("Mod-s", listener.onSave)])),
        editingExtensions,
        marks(doc, first, last),
        indentUnit.of(detectIndent(name, doc)),
        EditorView.contentAttributes.of({ "aria-label": `${name}. F6 leaves it.`, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (!docChanged) return;
          this.version++;
          if (transactions.some((each) => !each.annotation(fromOutside)))
            listener.onEdit(state.doc.sliceString(0, undefined, lineEnd));
        }),
      ],
    });
    this.#view.requestMeasure({
      read: () => {},
      write: (_, { scrollDOM }) => {
        scrollDOM.scrollTop = scrollTop ?? scrollTopFor(first);
      },
    });
    languageFor(name, doc)
      ?.load()
      .then((language) => this.#view.dispatch({ effects: StateEffect.appendConfig.of(language) }))
      .catch((error) => console.warn("The code stays without its colours.", error));
  }

  get height(): number {
    return this.#view.state.doc.lines * LINE_PX + PADDING_PX;
  }

  focus({ line, column }: Spot): void {
    const { doc } = this.#view.state;
    const { from, to } = doc.line(Math.min(line, doc.lines));
    this.#view.dispatch({ selection: { anchor: Math.min(from + column, to) } });
    this.#view.focus();
  }

  /** At the cursor, if the reader is still there. */
  type(text: string): void {
    if (text && this.#view.hasFocus) this.#view.dispatch(this.#view.state.replaceSelection(text));
  }

  replace(text: string): void {
    const [{ doc, selection }, insert] = [this.#view.state, linesOf(text)];
    if (doc.eq(insert)) return;
    this.#view.dispatch({
      changes: { from: 0, to: doc.length, insert },
      selection: { anchor: Math.min(selection.main.head, insert.length) },
      annotations: fromOutside.of(true),
    });
  }

  close(): void {
    this.#view.destroy();
  }
}

function linesOf(text: string): Text {
  return Text.of(text.split(/\r?\n/));
}

function marks(doc: Text, first: number, last: number): StateField<DecorationSet> {
  const mark = Decoration.line({ class: "marked" });
  const length = first && Math.max(0, Math.min(last, doc.lines) - first + 1);
  const marked = Array.from({ length }, (_, index) => mark.range(doc.line(first + index).from));
  return StateField.define<DecorationSet>({
    create: () => Decoration.set(marked),
    update: (set, { changes }) => set.map(changes),
    provide: (field) => EditorView.decorations.from(field),
  });
}
