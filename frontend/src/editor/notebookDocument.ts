import { messageOf } from "../api/client";
import type * as Notebooks from "../notebook";
import { Store } from "../workbench/store";
import type { DocumentServices, SaveStatus } from "./document";

interface NotebookDocumentState {
  path: string;
  status: SaveStatus;
  /** Whether its cells are on show. */
  opened: boolean;
  loaded: { notebook: Notebooks.Notebook; View: typeof Notebooks.NotebookView } | null;
  /** Why the code for notebooks did not load. */
  error: string | null;
}

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** A notebook's tab. The notebook itself, and all its code, load when it is first shown. */
export class NotebookDocument extends Store<NotebookDocumentState> {
  readonly id: string;
  readonly #services: DocumentServices;
  #closed = false;

  constructor(id: string, path: string, services: DocumentServices) {
    super({ path, status: "saved", opened: false, loaded: null, error: null });
    this.id = id;
    this.#services = services;
    if (services.drafts.readCells(path).length > 0) void this.load();
  }

  get #notebook(): Notebooks.Notebook | undefined {
    return this.state.loaded?.notebook;
  }

  get status(): SaveStatus {
    return this.state.status;
  }

  get edited(): boolean {
    return this.unsaved;
  }

  get unsaved(): boolean {
    return this.#notebook?.unsaved ?? false;
  }

  async load(): Promise<void> {
    try {
      const { Notebook, NotebookView: View } = await import("../notebook");
      if (this.#closed || this.#notebook) return;
      const notebook = new Notebook(this.state.path, this.#services);
      const mirror = () => {
        const { path, status, obstacle } = notebook.state;
        this.update({ path, status: notebook.saveStatus, opened: status !== null && !obstacle });
      };
      notebook.subscribe(mirror);
      this.update({ loaded: { notebook, View }, error: null });
      mirror();
    } catch (error) {
      this.update({ error: messageOf(error) });
    }
  }

  sync(): void {
    this.#notebook?.retry();
  }

  async save(): Promise<void> {
    await this.#notebook?.save();
  }

  async follow(moved: Promise<unknown>, path: string): Promise<void> {
    const move = () => {
      this.#notebook?.moveTo(path);
      this.update({ path });
    };
    // Whoever asked for the move reports its failure.
    await moved.then(move, () => {});
  }

  keepDraft(): boolean {
    return this.#notebook?.keepDraft() ?? true;
  }

  close(): void {
    this.#closed = true;
    this.#notebook?.close();
  }
}
