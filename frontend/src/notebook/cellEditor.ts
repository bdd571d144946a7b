import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { selectNextOccurrence } from "@codemirror/search";
import {
  type ChangeSet,
  Compartment,
  EditorState,
  type Extension,
  Transaction,
} from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  rectangularSelection,
} from "@codemirror/view";
import { languageNamed } from "../editor/languages";
import { editorTheme } from "../editor/theme";
import { kernelAssistance } from "./assistance";
import { imageAttachments } from "./attachments";
import type { Cell } from "./cell";
import type { Notebook } from "./notebook";
import type { CellType } from "./protocol";

export interface EditorSettings {
  type: CellType;
  /** The kernel's language. */
  language: string;
  numbered: boolean;
  readOnly: boolean;
}

/** The notebook has its own use for these. */
const TAKEN = ["Escape", "Mod-Enter", "Ctrl-m"];
const CELL_MAGIC = /^%%(bash|sh|html|javascript|js|markdown|latex|sql|perl|ruby)\b/;
const LABELS: Record<string, string> = { code: "Code", markdown: "Markdown" };

const shared: Extension = [
  // A carriage return in the source stays there, so that offsets agree with the sandbox's.
  EditorState.lineSeparator.of("\n"),
  EditorView.clipboardInputFilter.of((text) => text.replace(/\r\n?/g, "\n")),
  EditorState.allowMultipleSelections.of(true),
  highlightSpecialChars(),
  history(),
  drawSelection(),
  rectangularSelection(),
  EditorView.cursorScrollMargin.of({ x: 8, y: 32 }),
  indentOnInput(),
  indentUnit.of("    "),
  bracketMatching(),
  keymap.of([
    ...closeBracketsKeymap,
    ...defaultKeymap.filter(({ key }) => !TAKEN.includes(key ?? "")),
    ...historyKeymap,
    { key: "Mod-d", run: selectNextOccurrence, preventDefault: true },
    indentWithTab,
  ]),
  editorTheme,
];

const prose = [EditorView.lineWrapping, placeholder("Markdown, with $maths$")];

/** The language that a cell is written in, which a cell magic can change. */
export function languageOf(type: CellType, text: string, kernelLanguage: string): string {
  if (type !== "code") return type;
  return CELL_MAGIC.exec(text)?.[1] ?? kernelLanguage;
}

/** The editor of one cell. It outlives the component that shows it. */
export class CellEditor {
  readonly #view: EditorView;
  readonly #notebook: Notebook;
  readonly #cell: Cell;
  readonly #settings = new Compartment();
  #wanted: EditorSettings | null = null;

  constructor(notebook: Notebook, cell: Cell) {
    this.#notebook = notebook;
    this.#cell = cell;
    this.#view = new EditorView({
      doc: cell.source.text,
      extensions: [
        this.#settings.of([]),
        keymap.of([
          { key: "ArrowUp", run: () => this.#leave(-1) },
          { key: "ArrowDown", run: () => this.#leave(1) },
        ]),
        shared,
        EditorView.updateListener.of(({ state, transactions }) => {
          if (transactions.every((step) => !step.docChanged || step.annotation(Transaction.remote)))
            return;
          cell.typed(state.doc.toString());
          notebook.edited(cell);
        }),
      ],
    });
  }

  get cursor(): number {
    return this.#view.state.selection.main.head;
  }

  mount(parent: HTMLElement): () => void {
    parent.append(this.#view.dom);
    return () => this.#view.dom.remove();
  }

  focus(reveal: boolean): void {
    this.#view.focus();
    if (reveal) this.#view.dispatch({ scrollIntoView: true });
  }

  /** Undo skips what somebody else wrote. */
  applyMerge(changes: ChangeSet): void {
    const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
    this.#view.dispatch({ changes, annotations });
  }

  configure(settings: EditorSettings): void {
    this.#wanted = settings;
    const { type, numbered, readOnly } = settings;
    const language = languageNamed(settings.language);
    const label = `${LABELS[type] ?? "Raw"} cell source`;
    const extensions = [
      language?.support ?? [],
      EditorState.readOnly.of(readOnly),
      type === "code" && !readOnly ? [kernelAssistance(this.#notebook), closeBrackets()] : [],
      type === "markdown" ? prose : [],
      type === "markdown" && !readOnly ? imageAttachments(this.#notebook, this.#cell) : [],
      numbered ? lineNumbers() : [],
      // Enter is the way in. As a stop of the Tab key, which indents here, it would be a trap.
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "-1" }),
    ];
    this.#view.dispatch({ effects: this.#settings.reconfigure(extensions) });
    if (!language || language.support) return;
    language.load().then(
      () => this.#wanted === settings && this.configure(settings),
      // Offline, the cell stays plain.
      () => {},
    );
  }

  destroy(): void {
    this.#wanted = null;
    this.#view.destroy();
  }

  /** An arrow key on the first or the last line goes on into the next cell. */
  #leave(step: 1 | -1): boolean {
    const { selection } = this.#notebook;
    const { main } = this.#view.state.selection;
    const next = selection.neighbour(step);
    const edge = this.#view.moveToLineBoundary(main, step > 0).head;
    const { doc } = this.#view.state;
    if (!next || !main.empty || edge !== (step > 0 ? doc.length : 0)) return false;
    if (next.state.type === "markdown" && !next.state.unrendered) {
      selection.select(next);
    } else {
      next.editor ??= new CellEditor(this.#notebook, next);
      const view = next.editor.#view;
      view.dispatch({ selection: { anchor: step > 0 ? 0 : view.state.doc.length } });
      selection.edit(next);
    }
    return true;
  }
}
