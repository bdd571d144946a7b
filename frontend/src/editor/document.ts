import type { FileApi } from "../files/api";
import type { FolderWatcher } from "../files/watcher";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";
import type { Drafts } from "./drafts";
import { type FileState, holdsOnlyCopy, type SaveStatus, saveStatus, UNOPENED } from "./fileState";
import { type Layout, previewKind } from "./kinds";
import { markdownLayout } from "./preferences";
import type { SharedFile } from "./sync/sharedFile";

export type { SaveStatus };

export interface DocumentServices {
  session: Session;
  files: FileApi;
  watcher: FolderWatcher;
  drafts: Drafts;
}

/** Counted from 1, in UTF-16 units. `length` selects that much from there on. */
export interface Position {
  line: number;
  column?: number;
  length?: number;
}

export interface DocumentState extends FileState {
  path: string;
  /** Null until the editor's code has loaded. */
  file: SharedFile | null;
  /** Where the active view is to go, once there is one. */
  wanted: Position | null;
  /** Counts only for a file that has a preview. */
  layout: Layout;
}

/** An open file. Its text, and all the editor's code, load when it is first shown. */
export class FileDocument extends Store<DocumentState> {
  readonly id: string;
  readonly #services: DocumentServices;
  #loading: Promise<void> | null = null;
  #closed = false;

  constructor(id: string, path: string, services: DocumentServices) {
    const layout = previewKind(path) === "svg" ? "preview" : markdownLayout.value;
    super({ ...UNOPENED, path, file: null, wanted: null, layout });
    this.id = id;
    this.#services = services;
    if (services.drafts.paths().includes(path)) this.load();
  }

  get status(): SaveStatus {
    return saveStatus(this.state);
  }

  get edited(): boolean {
    return this.state.edited;
  }

  /** Whether closing this document would lose text. */
  get unsaved(): boolean {
    return holdsOnlyCopy(this.state);
  }

  load(): void {
    this.#loading ??= import("./sync/sharedFile").then(
      ({ SharedFile }) => {
        if (this.#closed) return;
        const file = new SharedFile(this.state.path, this.#services);
        file.subscribe(() => this.update(file.state));
        this.update({ file });
        return file.open();
      },
      () => this.update({ error: "The editor did not load." }),
    );
  }

  reveal(wanted: Position | null): void {
    const isHidden = wanted && this.state.layout === "preview";
    this.update(isHidden ? { wanted, layout: "split" } : { wanted });
  }

  setLayout(layout: Layout): void {
    if (previewKind(this.state.path) === "markdown") markdownLayout.set(layout);
    this.update({ layout });
  }

  /** Tries again, if the file could not be opened. */
  sync(): void {
    void this.#loading?.then(() => this.state.file?.retry());
  }

  /** Saves edits unless that needs the user's choice. A failure shows in `state`. */
  async save(): Promise<void> {
    // The page may be on its way out, so the draft cannot wait.
    this.keepDraft();
    await this.#loading;
    await this.state.file?.save();
  }

  /** Carries on at `path` once `moved` succeeds, and leaves the disk alone until then. */
  async follow(moved: Promise<unknown>, path: string): Promise<void> {
    // Whoever asked for the move reports its failure.
    const outcome = moved.then(
      () => path,
      () => this.state.path,
    );
    await this.#loading;
    await this.state.file?.moveTo(outcome);
    this.update({ path: await outcome });
  }

  /** Stores unsaved text in the browser. Returns false if it did not fit. */
  keepDraft(): boolean {
    return this.state.file?.keepDraft() ?? true;
  }

  /** Ends the document and discards its draft. */
  close(): void {
    this.#closed = true;
    this.state.file?.close();
  }
}
