import { isolateHistory } from "@codemirror/commands";
import { unifiedMergeView } from "@codemirror/merge";
import {
  Annotation,
  type ChangeSet,
  Compartment,
  EditorState,
  type Extension,
  Prec,
  type StateEffect,
  type Text,
  Transaction,
} from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import { toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { closeFile, saveFile } from "./actions";
import type { TextBuffer } from "./buffer";
import { remoteCursors } from "./cursors";
import type { Position } from "./document";
import { editingExtensions } from "./extensions";
import { MAX_FILE_BYTES } from "./fileState";
import { PLUGINS } from "./plugins";
import { fontSize, vimKeys, wordWrap } from "./preferences";

const fromElsewhere = Annotation.define<true>();

const guard = EditorState.transactionFilter.of((step) => {
  if (!step.docChanged) return step;
  if (step.startState.readOnly) return [];
  if (step.changes.newLength <= Math.max(MAX_FILE_BYTES, step.changes.length)) return step;
  const detail = "The editor holds up to 2 MB. Upload a larger text as a file.";
  toast("That is too much text for the editor", { detail });
  return [];
});

function look(): Extension {
  const size = EditorView.editorAttributes.of({ style: `--editor-size: ${fontSize.value}px` });
  return [size, wordWrap.value ? EditorView.lineWrapping : []];
}

/** One view of a buffer, with its own cursors, scroll position and undo history. */
export class Pane {
  readonly view: EditorView;
  readonly #model: Model;
  readonly #settings = new Compartment();
  readonly #comparison = new Compartment();
  readonly #plugins = PLUGINS.map((load) => ({ load, slot: new Compartment() }));
  readonly #look = new Compartment();
  readonly #vim = new Compartment();
  readonly #subscriptions: (() => void)[];
  #scroll: StateEffect<unknown> | null = null;
  #path = "";

  constructor(buffer: TextBuffer, model: Model) {
    this.#model = model;
    this.view = new EditorView({
      doc: buffer.text,
      extensions: [
        // First, so that the buffer hears of a change before anything can react to it.
        Prec.highest(EditorView.updateListener.of((update) => this.#report(update, buffer))),
        Prec.highest(this.#vim.of([])),
        this.#plugins.map(({ slot }) => slot.of([])),
        editingExtensions,
        guard,
        remoteCursors,
        this.#look.of(look()),
        this.#settings.of([]),
        this.#comparison.of([]),
        EditorView.domEventObservers({ focus: () => buffer.use(this) }),
      ],
    });
    const restyle = () => {
      this.view.dispatch({ effects: this.#look.reconfigure(look()) });
      this.view.requestMeasure();
    };
    this.#subscriptions = [
      fontSize.subscribe(restyle),
      wordWrap.subscribe(restyle),
      vimKeys.subscribe(() => void this.#loadVim()),
    ];
    if (vimKeys.value) void this.#loadVim();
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
      undoable ? isolateHistory.of("full") : Transaction.addToHistory.of(false),
    ];
    this.view.dispatch({ changes, annotations, filter: false });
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
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.view.destroy();
  }

  #report({ transactions, docChanged, selectionSet }: ViewUpdate, buffer: TextBuffer): void {
    for (const step of transactions) {
      if (step.docChanged && !step.annotation(fromElsewhere)) buffer.edit(step.changes, this);
      // Not at once, because a view cannot be configured during its own update.
      if (step.isUserEvent("format")) queueMicrotask(() => buffer.followIndent());
    }
    if (docChanged || selectionSet) buffer.noteCursor(this);
  }

  async #loadVim(): Promise<void> {
    const model = this.#model;
    const withFile = (act: typeof saveFile) => async () => {
      const document = model.documents.find(this.#path);
      if (document) await act(model, document);
    };
    const code = vimKeys.value ? await import("./vim").catch(console.warn) : null;
    const commands = { save: withFile(saveFile), close: withFile(closeFile) };
    const keys = code && vimKeys.value ? code.vimMode(commands) : [];
    this.view.dispatch({ effects: this.#vim.reconfigure(keys) });
  }
}
