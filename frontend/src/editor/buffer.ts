import { indentUnit } from "@codemirror/language";
import { type ChangeSet, EditorState, type Extension, type Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { baseName } from "../files/paths";
import type { Model } from "../workbench/model";
import { Store } from "../workbench/store";
import { type Cursor, setCursors } from "./cursors";
import { detectIndent, languageFor } from "./languages";
import { Pane } from "./pane";

interface BufferState {
  text: Text;
  line: number;
  column: number;
  cursors: number;
  selected: number;
  language: string;
  indent: string;
}

interface Listener {
  onEdit(changes: ChangeSet, before: Text): void;
  onCursor(): void;
}

/** The text of one file, and every view of it. */
export class TextBuffer extends Store<BufferState> {
  readonly #listener: Listener;
  /** The one that was used last comes first. */
  #panes: Pane[] = [];
  #path = "";
  #highlighting: Extension = [];
  #readOnly = false;
  #others: Cursor[] = [];

  constructor(path: string, text: Text, listener: Listener) {
    super({ text, line: 1, column: 1, cursors: 1, selected: 0, language: "", indent: "" });
    this.#listener = listener;
    this.setPath(path);
  }

  get text(): Text {
    return this.state.text;
  }

  get pane(): Pane | undefined {
    return this.#panes[0];
  }

  /** Shows a view in `parent`: one that was hidden, or else a new one. */
  show(parent: HTMLElement, model: Model): Pane {
    const pane = this.#panes.find(({ isShown }) => !isShown) ?? new Pane(this, model);
    if (!this.#panes.includes(pane)) this.#panes.push(pane);
    this.#configure([pane]);
    pane.show(parent);
    return pane;
  }

  use(pane: Pane): void {
    this.#panes = [pane, ...this.#panes.filter((other) => other !== pane)];
    this.noteCursor(pane);
  }

  /** For a change that `source` has made. */
  edit(changes: ChangeSet, source: Pane): void {
    const before = this.text;
    this.update({ text: changes.apply(before) });
    this.#listener.onEdit(changes, before);
    for (const pane of this.#panes) if (pane !== source) pane.take(changes, false);
  }

  /** For a change that was made elsewhere. Undo passes over it, unless it is `undoable`. */
  take(changes: ChangeSet, undoable = false): void {
    if (changes.empty) return;
    this.update({ text: changes.apply(this.text) });
    for (const pane of this.#panes) pane.take(changes, undoable);
  }

  noteCursor(pane: Pane): void {
    if (pane !== this.pane) return;
    const { doc, selection } = pane.view.state;
    const line = doc.lineAt(selection.main.head);
    this.update({
      line: line.number,
      column: selection.main.head - line.from + 1,
      cursors: selection.ranges.length,
      selected: selection.ranges.reduce((sum, { from, to }) => sum + to - from, 0),
    });
    this.#listener.onCursor();
  }

  showCursors(cursors: Cursor[]): void {
    if (cursors.length === 0 && this.#others.length === 0) return;
    this.#others = cursors;
    for (const { view } of this.#panes) view.dispatch({ effects: setCursors.of(cursors) });
  }

  compareWith(original: Text | null): void {
    for (const pane of this.#panes) pane.compareWith(original);
  }

  setReadOnly(readOnly: boolean): void {
    if (readOnly === this.#readOnly) return;
    this.#readOnly = readOnly;
    this.#configure();
  }

  /** For what is typed from now on. */
  setIndent(indent: string): void {
    this.update({ indent });
    this.#configure();
  }

  /** Indents as the text does now. */
  followIndent(): void {
    this.setIndent(detectIndent(baseName(this.#path), this.text));
  }

  /** Picks highlighting and indentation for the file. Its language loads in the background. */
  setPath(path: string): void {
    if (path === this.#path) return;
    this.#path = path;
    const language = languageFor(baseName(path), this.text);
    this.#highlighting = language?.support ?? [];
    this.update({ language: language?.name ?? "Plain text" });
    this.followIndent();
    language?.load().then(
      (support) => {
        if (this.#path !== path) return;
        this.#highlighting = support;
        this.#configure();
      },
      () => this.update({ language: "Plain text" }),
    );
  }

  destroy(): void {
    for (const pane of this.#panes.splice(0)) pane.destroy();
  }

  #configure(panes = this.#panes): void {
    const label = `Contents of ${baseName(this.#path)}`;
    const settings = [
      this.#highlighting,
      indentUnit.of(this.state.indent),
      EditorState.readOnly.of(this.#readOnly),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    ];
    for (const pane of panes) pane.configure(this.#path, settings);
  }
}
