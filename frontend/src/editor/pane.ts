import { unifiedMergeView } from "@codemirror/merge";
import {
  Annotation,
  type ChangeSet,
  Compartment,
  type Extension,
  type StateEffect,
  type Text,
  Transaction,
} from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Model } from "../workbench/model";
import type { TextBuffer } from "./buffer";
import type { Position } from "./document";
import { editingExtensions } from "./extensions";
import { PLUGINS } from "./plugins";

const fromElsewhere = Annotation.define<true>();

/** One view of a buffer, with its own cursors, scroll position and undo history. */
export class Pane {
  readonly view: EditorView;
  readonly #model: Model;
  readonly #settings = new Compartment();
  readonly #comparison = new Compartment();
  readonly #plugins = PLUGINS.map((load) => ({ load, slot: new Compartment() }));
  #scroll: StateEffect<unknown> | null = null;
  #path = "";

  constructor(buffer: TextBuffer, model: Model) {
    this.#model = model;
    this.view = new EditorView({
      doc: buffer.text,
      extensions: [
        this.#plugins.map(({ slot }) => slot.of([])),
        editingExtensions,
        this.#settings.of([]),
        this.#comparison.of([]),
        EditorView.domEventObservers({ focus: () => buffer.use(this) }),
      ],
      dispatchTransactions: (steps, view) => {
        view.update(steps);
        for (const step of steps) {
          if (step.docChanged && !step.annotation(fromElsewhere)) buffer.edit(step.changes, this);
        }
        if (steps.some((step) => step.docChanged || step.selection)) buffer.noteCursor(this);
      },
    });
  }

  get isShown(): boolean {
    return this.view.dom.parentElement !== null;
  }

  show(parent: HTMLElement): void {
    parent.append(this.view.dom);
    if (this.#scroll) this.view.dispatch({ effects: this.#scroll });
  }

  hide(): void {
    this.#scroll = this.view.scrollSnapshot();
    this.view.dom.remove();
  }

  focus(): void {
    this.view.focus();
  }

  /** Takes a change that was not made here. Undo passes over it, unless it is `undoable`. */
  take(changes: ChangeSet, undoable: boolean): void {
    this.#scroll = this.#scroll?.map(changes) ?? null;
    const annotations = [
      fromElsewhere.of(true),
      Transaction.remote.of(true),
      Transaction.addToHistory.of(undoable),
    ];
    this.view.dispatch({ changes, annotations, filter: false, userEvent: "sync" });
  }

  reveal({ line, column = 1, length = 0 }: Position): void {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const anchor = Math.min(from + Math.max(column, 1) - 1, to);
    const selection = { anchor, head: Math.min(anchor + length, doc.length) };
    this.#scroll = null;
    this.view.dispatch({ selection, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  }

  /** Marks how the text differs from `original`, or stops doing so. */
  compareWith(original: Text | null): void {
    const marks = original ? unifiedMergeView({ original, mergeControls: false }) : [];
    this.view.dispatch({ effects: this.#comparison.reconfigure(marks) });
  }

  configure(path: string, settings: Extension): void {
    this.view.dispatch({ effects: this.#settings.reconfigure(settings) });
    if (path === this.#path) return;
    this.#path = path;
    for (const { load, slot } of this.#plugins) {
      const fill = (extension: Extension) => {
        if (this.#path === path) this.view.dispatch({ effects: slot.reconfigure(extension) });
      };
      fill([]);
      // Editing works without them.
      load(this.#model, path).then(fill, console.warn);
    }
  }

  destroy(): void {
    this.#path = "";
    this.view.destroy();
  }
}
