import { afterMove, isWithin } from "../files/paths";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { type DocumentServices, FileDocument } from "./document";
import { isNotebook, NotebookDocument } from "./notebookDocument";

export type OpenDocument = FileDocument | NotebookDocument;

interface DocumentsState {
  open: OpenDocument[];
  /** The file in front: of those on show, the one used last. */
  active: OpenDocument | null;
  /** Goes up whenever `active` should be brought to the front. */
  shown: number;
}

interface StoredTabs {
  paths: string[];
  active?: string;
  /** The notebooks that are open as text. */
  asText?: string[];
}

/** The open files. Each has one tab or more in the dock. */
export class Documents extends Store<DocumentsState> {
  readonly #services: DocumentServices;
  readonly #storage: SandboxStorage;
  #lastId = 0;

  constructor(services: DocumentServices, storage: SandboxStorage) {
    super({ open: [], active: null, shown: 0 });
    this.#services = services;
    this.#storage = storage;
    const tabs = storage.read<StoredTabs>("tabs");
    const { drafts } = services;
    const asText = [...(tabs?.asText ?? []), ...drafts.paths()];
    const paths = new Set([...(tabs?.paths ?? []), ...asText, ...drafts.notebookPaths()]);
    const open = [...paths].map((path) => this.#create(path, asText.includes(path)));
    const active = open.find(({ state }) => state.path === tabs?.active) ?? open[0] ?? null;
    this.update({ open, active });
  }

  get hasUnsaved(): boolean {
    return this.state.open.some((document) => document.unsaved);
  }

  /** Shows `path`, in the tab that it already has or in a new one. */
  open(path: string): void {
    const known = this.find(path);
    const document = known ?? this.#create(path);
    if (!known) this.update({ open: [...this.state.open, document] });
    // No watch sees a change behind a symlink, so look again whenever a file is shown.
    else document.sync();
    this.update({ active: document, shown: this.state.shown + 1 });
    this.#remember();
  }

  /** The dock says which file is in front. */
  setActive(document: OpenDocument | null): void {
    if (document === this.state.active) return;
    this.update({ active: document });
    document?.sync();
    this.#remember();
  }

  /** Closes a document, whether or not it is saved. */
  discard(document: OpenDocument): void {
    const { open, active } = this.state;
    this.update({
      open: open.filter((other) => other !== document),
      active: active === document ? null : active,
    });
    document.close();
    this.#remember();
  }

  /** Shows a tab's notebook as text, or its text as a notebook. What is not saved is lost. */
  reopen(document: OpenDocument): void {
    const { open, active } = this.state;
    document.close();
    const other = this.#create(document.state.path, document instanceof NotebookDocument);
    this.update({
      open: open.map((each) => (each === document ? other : each)),
      active: active === document ? other : active,
    });
    this.#remember();
  }

  within(path: string): OpenDocument[] {
    return this.state.open.filter(({ state }) => isWithin(state.path, path));
  }

  async saveAll(): Promise<void> {
    await Promise.all(this.state.open.map((document) => document.save()));
  }

  /** Like `saveAll`, but null when no save is due or under way. */
  pendingSaves(): Promise<void> | null {
    const statuses = this.state.open.map(({ status }) => status);
    return statuses.includes("unsaved") || statuses.includes("saving") ? this.saveAll() : null;
  }

  /** Returns whether all unsaved text is now safe in the browser. */
  keepDrafts(): boolean {
    return this.state.open.map((document) => document.keepDraft()).every(Boolean);
  }

  /** Moves a file or folder, and takes the tabs of what was in it along. */
  async move(source: string, destination: string): Promise<void> {
    const affected = this.within(source);
    await Promise.all(affected.map((document) => document.save()));
    const moved = this.#services.files.move(source, destination);
    const followed = affected.map((document) => {
      const path = afterMove(document.state.path, source, destination);
      // A tab left open for a deleted file may have the new name already. It keeps it.
      return this.find(path) ? null : document.follow(moved, path);
    });
    await Promise.all([moved, ...followed]);
    // A new extension can turn text into a notebook, or the reverse.
    const renamed = isNotebook(source) === isNotebook(destination) ? null : this.find(destination);
    const fits = renamed instanceof NotebookDocument === isNotebook(destination);
    if (renamed && !fits && !renamed.unsaved) this.reopen(renamed);
    this.update({ open: [...this.state.open] });
    this.#remember();
  }

  find(path: string): OpenDocument | undefined {
    return this.state.open.find(({ state }) => state.path === path);
  }

  #create(path: string, asText = false): OpenDocument {
    const id = `file-${++this.#lastId}`;
    if (asText || !isNotebook(path)) return new FileDocument(id, path, this.#services);
    const document = new NotebookDocument(id, path, this.#services);
    // A notebook also follows a rename that was made in a terminal.
    let known = path;
    document.subscribe(() => {
      if (document.state.path === known) return;
      known = document.state.path;
      this.update({ open: [...this.state.open] });
      this.#remember();
    });
    return document;
  }

  #remember(): void {
    const { open, active } = this.state;
    const tabs: StoredTabs = {
      paths: open.map(({ state }) => state.path),
      active: active?.state.path,
      asText: open
        .filter((document) => document instanceof FileDocument)
        .map(({ state }) => state.path)
        .filter(isNotebook),
    };
    this.#storage.write("tabs", tabs);
  }
}
