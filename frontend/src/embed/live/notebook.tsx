import type { Root } from "react-dom/client";
import { ApiError } from "../../api/client";
import { Notebook, type NotebookPlace, NotebookView } from "../../notebook";
import { interrupt, run } from "../../notebook/kernel";
import { mountIn } from "../../ui/mount";
import type { Fork } from "../fork";
import type { Machine } from "../machine";
import { INTERRUPTED } from "../runner";
import { ReaderSession } from "./session";
import "./notebook.css";

/** The workbench's notebook, in one fork. */
export class LiveNotebook {
  readonly fork: Fork;
  readonly #machine: Machine;
  readonly #notebook: Notebook;
  readonly #root: Root;
  readonly #closing = new AbortController();
  /** What was written in it when it opened, or was last remembered. */
  #known: string | null = null;

  constructor(
    machine: Machine,
    fork: Fork,
    path: string,
    parent: HTMLElement,
    place: NotebookPlace,
  ) {
    this.fork = fork;
    this.#machine = machine;
    const notebook = new Notebook(path, {
      session: new ReaderSession(fork),
      files: fork.files,
      // A reader can watch no folder, and leaves nothing in the browser's storage.
      watcher: { watch: () => () => {} },
      drafts: { readCells: () => [], writeCells: () => false },
    });
    this.#notebook = notebook;
    notebook.subscribe(() => {
      if (notebook.state.status) this.#known ??= this.#written();
    });
    fork.onEnd(() => this.remember());
    parent.className = "panel-body";
    this.#root = mountIn(parent, <NotebookView notebook={notebook} place={place} />);
  }

  focus(): void {
    const isHere = () => document.hasFocus() && document.activeElement === document.body;
    const refocus = () => isHere() && this.#notebook.selection.refocus();
    // The cells are drawn a moment after they have arrived.
    void this.#when(({ status }) => status).then(() => requestAnimationFrame(refocus));
  }

  /** Resolves to 1 if a cell raised. */
  async runAll(stopped: AbortSignal): Promise<number> {
    const notebook = this.#notebook;
    await this.#when(({ connected, obstacle }) => connected || obstacle, stopped);
    const { obstacle, cells } = notebook.state;
    if (obstacle) throw new ApiError(0, obstacle.code, obstacle.detail);
    if (!stopped.aborted && !this.fork.ended) {
      run(notebook, cells);
      await this.#when(
        ({ status, aboutToRun }) =>
          !(aboutToRun.length || status?.running || status?.queued.length),
        stopped,
      );
    }
    this.fork.signal.throwIfAborted();
    if (stopped.aborted) {
      void interrupt(notebook);
      return INTERRUPTED;
    }
    const outputs = notebook.state.cells.flatMap(({ state }) => state.outputs);
    return Number(outputs.some(({ output_type }) => output_type === "error"));
  }

  save(): Promise<void> {
    return this.#notebook.save();
  }

  /** Keeps the reader's cells, without their outputs, for the next fork. */
  remember(): void {
    const { status, path } = this.#notebook.state;
    const written = this.#written();
    if (!status || written === this.#known || this.#closing.signal.aborted) return;
    this.#known = written;
    const { name, display_name, language } = status.kernel;
    const metadata = { kernelspec: { name, display_name, language } };
    const file = { cells: JSON.parse(written), metadata, nbformat: 4, nbformat_minor: 5 };
    this.#machine[this.fork.ended ? "edit" : "keep"](path, JSON.stringify(file, null, 1));
  }

  close(): void {
    this.remember();
    this.#closing.abort();
    this.#root.unmount();
    this.#notebook.close();
  }

  #written(): string {
    const cells = this.#notebook.state.cells.map(({ id, state }) => ({
      ...{ id, cell_type: state.type, source: state.text, metadata: {} },
      ...(state.type === "code" && { outputs: [], execution_count: null }),
      ...(state.attachments && { attachments: state.attachments }),
    }));
    return JSON.stringify(cells);
  }

  /** It also resolves when there is no more point in waiting. */
  #when(holds: (state: Notebook["state"]) => unknown, ...others: AbortSignal[]): Promise<void> {
    const over = AbortSignal.any([this.fork.signal, this.#closing.signal, ...others]);
    return new Promise((resolve) => {
      const check = () => {
        if (!over.aborted && !holds(this.#notebook.state)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = this.#notebook.subscribe(check);
      over.addEventListener("abort", check);
      check();
    });
  }
}
