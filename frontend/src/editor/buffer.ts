import { isolateHistory } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { diff, unifiedMergeView } from "@codemirror/merge";
import {
  Annotation,
  Compartment,
  type Extension,
  type StateEffect,
  type Text,
} from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import { baseName } from "../files/paths";
import { Store } from "../workbench/store";
import { editingExtensions } from "./extensions";
import { detectIndent, languageFor } from "./languages";

const DIFF_LIMITS = { scanLimit: 5000, timeout: 100 };
const fromDisk = Annotation.define<true>();

interface BufferState {
  line: number;
  column: number;
  language: string;
  indent: string;
}

/** The editable text of one file, with its cursor, undo history and highlighting. */
export class TextBuffer extends Store<BufferState> {
  readonly #view: EditorView;
  readonly #onEdit: () => void;
  readonly #fileSettings = new Compartment();
  readonly #comparison = new Compartment();
  #scroll: StateEffect<unknown> | null = null;
  #path = "";

  constructor(path: string, text: Text, onEdit: () => void) {
    super({ line: 1, column: 1, language: "", indent: "" });
    this.#onEdit = onEdit;
    this.#view = new EditorView({
      doc: text,
      extensions: [
        editingExtensions,
        this.#fileSettings.of([]),
        this.#comparison.of([]),
        EditorView.updateListener.of((update) => this.#onUpdate(update)),
      ],
    });
    this.setPath(path);
  }

  get text(): Text {
    return this.#view.state.doc;
  }

  /** Shows the editor in `parent`. The returned function takes it out again. */
  mount(parent: HTMLElement): () => void {
    parent.append(this.#view.dom);
    if (this.#scroll) this.#view.dispatch({ effects: this.#scroll });
    return () => {
      this.#scroll = this.#view.scrollSnapshot();
      this.#view.dom.remove();
    };
  }

  focus(): void {
    this.#view.focus();
  }

  /** Changes only what differs, so that the cursor and the scroll position stay with their text. */
  replace(text: Text): void {
    const changes = diff(this.text.toString(), text.toString(), DIFF_LIMITS).map((change) => ({
      from: change.fromA,
      to: change.toA,
      insert: text.slice(change.fromB, change.toB),
    }));
    this.#view.dispatch({ changes, annotations: [fromDisk.of(true), isolateHistory.of("full")] });
  }

  /** Marks how the buffer differs from `original`, or stops doing so. */
  compareWith(original: Text | null): void {
    const marks = original ? unifiedMergeView({ original, mergeControls: false }) : [];
    this.#view.dispatch({ effects: this.#comparison.reconfigure(marks) });
  }

  /** Picks highlighting and indentation for the file. Its language loads in the background. */
  setPath(path: string): void {
    this.#path = path;
    const name = baseName(path);
    const language = languageFor(name, this.text);
    const indent = detectIndent(name, this.text);
    const configure = (highlighting: Extension) => {
      const label = EditorView.contentAttributes.of({
        "aria-label": `Contents of ${name}`,
        tabindex: "0",
      });
      const settings = [highlighting, indentUnit.of(indent), label];
      this.#view.dispatch({ effects: this.#fileSettings.reconfigure(settings) });
    };
    configure(language?.support ?? []);
    this.update({ language: language?.name ?? "Plain text", indent });
    language?.load().then(
      (support) => this.#path === path && configure(support),
      () => this.update({ language: "Plain text" }),
    );
  }

  destroy(): void {
    this.#view.destroy();
  }

  #onUpdate({ state, transactions }: ViewUpdate): void {
    const { head } = state.selection.main;
    const line = state.doc.lineAt(head);
    this.update({ line: line.number, column: head - line.from + 1 });
    if (transactions.some((step) => step.docChanged && !step.annotation(fromDisk))) this.#onEdit();
  }
}
