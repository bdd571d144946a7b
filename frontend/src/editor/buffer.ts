import { indentUnit } from "@codemirror/language";
import { diff } from "@codemirror/merge";
import { ChangeSet, type Extension, type Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { baseName } from "../files/paths";
import type { Model } from "../workbench/model";
import { Store } from "../workbench/store";
import { detectIndent, languageFor } from "./languages";
import { Pane } from "./pane";

interface BufferState {
  line: number;
  column: number;
  language: string;
  indent: string;
}

/** The text of one file, and every view of it. */
export class TextBuffer extends Store<BufferState> {
  text: Text;
  readonly #onEdit: () => void;
  /** The one that was used last comes first. */
  #panes: Pane[] = [];
  #path = "";
  #settings: Extension = [];

  constructor(path: string, text: Text, onEdit: () => void) {
    super({ line: 1, column: 1, language: "", indent: "" });
    this.text = text;
    this.#onEdit = onEdit;
    this.setPath(path);
  }

  get pane(): Pane | undefined {
    return this.#panes[0];
  }

  /** Shows a view in `parent`: one that was hidden, or else a new one. */
  show(parent: HTMLElement, model: Model): Pane {
    const pane = this.#panes.find(({ isShown }) => !isShown) ?? new Pane(this, model);
    if (!this.#panes.includes(pane)) this.#panes.push(pane);
    pane.configure(this.#path, this.#settings);
    pane.show(parent);
    return pane;
  }

  use(pane: Pane): void {
    this.#panes = [pane, ...this.#panes.filter((other) => other !== pane)];
    this.noteCursor(pane);
  }

  edit(changes: ChangeSet, source: Pane): void {
    this.text = changes.apply(this.text);
    for (const pane of this.#panes) if (pane !== source) pane.take(changes, false);
    this.#onEdit();
  }

  noteCursor(pane: Pane): void {
    if (pane !== this.pane) return;
    const { doc, selection } = pane.view.state;
    const line = doc.lineAt(selection.main.head);
    this.update({ line: line.number, column: selection.main.head - line.from + 1 });
  }

  replace(text: Text): void {
    const limits = { scanLimit: 5000, timeout: 100 };
    const parts = diff(this.text.toString(), text.toString(), limits).map((change) => ({
      from: change.fromA,
      to: change.toA,
      insert: text.slice(change.fromB, change.toB),
    }));
    const changes = ChangeSet.of(parts, this.text.length);
    this.text = text;
    for (const pane of this.#panes) pane.take(changes, true);
  }

  compareWith(original: Text | null): void {
    for (const pane of this.#panes) pane.compareWith(original);
  }

  /** Picks highlighting and indentation for the file. Its language loads in the background. */
  setPath(path: string): void {
    this.#path = path;
    const name = baseName(path);
    const language = languageFor(name, this.text);
    const indent = detectIndent(name, this.text);
    const configure = (highlighting: Extension) => {
      const label = { "aria-label": `Contents of ${name}`, tabindex: "0" };
      this.#settings = [
        highlighting,
        indentUnit.of(indent),
        EditorView.contentAttributes.of(label),
      ];
      for (const pane of this.#panes) pane.configure(path, this.#settings);
    };
    configure(language?.support ?? []);
    this.update({ language: language?.name ?? "Plain text", indent });
    language?.load().then(
      (support) => this.#path === path && configure(support),
      () => this.update({ language: "Plain text" }),
    );
  }

  destroy(): void {
    for (const pane of this.#panes.splice(0)) pane.destroy();
  }
}
