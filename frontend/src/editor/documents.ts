import { afterMove, isWithin } from "../files/paths";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { successor } from "../workbench/successor";
import { type DocumentServices, FileDocument, saveStatus } from "./document";

interface DocumentsState {
  open: FileDocument[];
  active: FileDocument | null;
}

interface StoredTabs {
  paths: string[];
  active?: string;
}

/** The open files, in tab order. */
export class Documents extends Store<DocumentsState> {
  readonly #services: DocumentServices;
  readonly #storage: SandboxStorage;
  #lastId = 0;

  constructor(services: DocumentServices, storage: SandboxStorage) {
    super({ open: [], active: null });
    this.#services = services;
    this.#storage = storage;
    const tabs = storage.read<StoredTabs>("tabs");
    const paths = new Set([...(tabs?.paths ?? []), ...services.drafts.paths()]);
    const open = [...paths].map((path) => this.#create(path));
    const active = open.find(({ state }) => state.path === tabs?.active) ?? open[0] ?? null;
    this.update({ open, active });
  }

  get hasUnsaved(): boolean {
    return this.state.open.some((document) => document.unsaved);
  }

  /** Shows `path`, in the tab that it already has or in a new one. */
  open(path: string): void {
    const known = this.#find(path);
    const document = known ?? this.#create(path);
    if (!known) this.update({ open: [...this.state.open, document] });
    // No watch sees a change behind a symlink, so look again whenever a file is shown.
    else document.sync();
    this.update({ active: document });
    this.#remember();
  }

  /** Closes a document, whether or not it is saved. */
  discard(document: FileDocument): void {
    const { open, active } = this.state;
    this.update({
      open: open.filter((other) => other !== document),
      active: active === document ? successor(open, document) : active,
    });
    document.close();
    this.#remember();
  }

  within(path: string): FileDocument[] {
    return this.state.open.filter(({ state }) => isWithin(state.path, path));
  }

  async saveAll(): Promise<void> {
    await Promise.all(this.state.open.map((document) => document.save()));
  }

  /** Like `saveAll`, but null when no save is due or under way. */
  pendingSaves(): Promise<void> | null {
    const statuses = this.state.open.map(({ state }) => saveStatus(state));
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
      return this.#find(path) ? null : document.follow(moved, path);
    });
    await Promise.all([moved, ...followed]);
    this.update({ open: [...this.state.open] });
    this.#remember();
  }

  #find(path: string): FileDocument | undefined {
    return this.state.open.find(({ state }) => state.path === path);
  }

  #create(path: string): FileDocument {
    return new FileDocument(`file-${++this.#lastId}`, path, this.#services);
  }

  #remember(): void {
    const { open, active } = this.state;
    const tabs: StoredTabs = {
      paths: open.map(({ state }) => state.path),
      active: active?.state.path,
    };
    this.#storage.write("tabs", tabs);
  }
}
