import { hasCode, messageOf } from "../api/client";
import type { FileApi, Precondition } from "../files/api";
import { baseName, parentOf } from "../files/paths";
import type { FolderWatcher } from "../files/watcher";
import { isTransient, RETRY_MS } from "../workbench/calls";
import { serverNow } from "../workbench/clock";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";
import { TextBuffer } from "./buffer";
import { type DiskVersion, type Obstacle, readVersion, type TextVersion } from "./disk";
import type { Drafts } from "./drafts";
import { encode, fingerprint, type TextFormat } from "./encoding";

const AUTOSAVE_MS = 600;
const MAX_AUTOSAVE_MS = 3000;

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

export interface DocumentState {
  /** Where the active view is to go, once there is one. */
  wanted: Position | null;
  path: string;
  /** Null while loading, and when there is an obstacle. */
  buffer: TextBuffer | null;
  obstacle: Obstacle | null;
  format: TextFormat;
  /** Whether the buffer differs from the version that it was last in step with. */
  edited: boolean;
  saving: boolean;
  /** Why the last read or save failed. */
  error: string | null;
  /** What appeared on disk while the buffer had edits. Saving waits for the user's choice. */
  conflict: DiskVersion | null;
  /** The file is gone and the buffer holds the only copy. Autosave never brings it back. */
  deleted: boolean;
}

export type SaveStatus = "saved" | "unsaved" | "saving" | "failed" | "conflict" | "deleted";

function saveStatus(state: DocumentState): SaveStatus {
  if (state.conflict) return "conflict";
  if (state.deleted) return "deleted";
  if (!state.edited) return "saved";
  if (state.saving) return "saving";
  return state.error ? "failed" : "unsaved";
}

/** One open file. Keeps its buffer and the disk in step, and never loses a side to the other. */
export class FileDocument extends Store<DocumentState> {
  readonly id: string;
  readonly #services: DocumentServices;
  /** The version that the buffer was last in step with; null for a draft not yet compared. */
  #base: TextVersion | null = null;
  /** The base's fingerprint, and those of saves that may have landed without an answer. */
  #ancestors = new Set<string>();
  /** When the file was last read or saved, and the session's `gaps` at the last read. */
  #inStepAt = 0;
  #gaps: number | null = null;
  #hasDraft = false;
  #closed = false;
  #queue: Promise<void> = Promise.resolve();
  #syncWaiting = false;
  #timer: number | undefined;
  #firstEditAt: number | null = null;
  #unwatch: () => void;

  constructor(id: string, path: string, services: DocumentServices) {
    super({
      path,
      wanted: null,
      buffer: null,
      obstacle: null,
      format: { bom: false, lineEnd: "\n" },
      edited: false,
      saving: false,
      error: null,
      conflict: null,
      deleted: false,
    });
    this.id = id;
    this.#services = services;
    const draft = services.drafts.read(path);
    if (draft) {
      this.#hasDraft = true;
      this.#ancestors = new Set(draft.ancestors);
      this.#inStepAt = draft.inStepAt;
      const buffer = new TextBuffer(path, draft.text, this.#onEdit);
      this.update({ buffer, format: draft.format, edited: true });
    }
    this.#unwatch = this.#watch();
  }

  get status(): SaveStatus {
    return saveStatus(this.state);
  }

  get edited(): boolean {
    return this.state.edited;
  }

  /** Whether closing this document would lose text. */
  get unsaved(): boolean {
    return this.status !== "saved";
  }

  reveal(wanted: Position | null): void {
    this.update({ wanted });
  }

  /** Takes in what changed on disk, then saves whatever edits may be saved. */
  sync(): void {
    if (this.#syncWaiting) return;
    this.#syncWaiting = true;
    void this.#run(async () => {
      this.#syncWaiting = false;
      await this.#pull();
      if (this.state.edited) this.#saveIn(AUTOSAVE_MS);
    });
  }

  /** Saves edits unless that needs the user's choice. A failure shows in `state`. */
  save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#firstEditAt = null;
    this.keepDraft();
    return this.#run(async () => {
      // A draft has no ETag yet, and a save that seemed to fail may have landed.
      const unsure = !this.#base || this.#gaps !== this.#services.session.gaps;
      if (this.state.error || (unsure && this.state.edited)) await this.#pull();
      const { edited, conflict, deleted } = this.state;
      if (this.#base && edited && !conflict && !deleted) await this.#push(this.#base);
    });
  }

  /** Writes the buffer over the conflicting version, or where the file was deleted. */
  keepMine(): Promise<void> {
    const { conflict } = this.state;
    return this.#run(() => this.#push(conflict ?? "absent"));
  }

  /** Replaces the buffer with the conflicting version. Undo brings the edits back. */
  takeTheirs(): void {
    if (this.state.conflict) this.#load(this.state.conflict);
    this.#settle();
  }

  /** Carries on at `path` once `moved` succeeds, and leaves the disk alone until then. */
  follow(moved: Promise<unknown>, path: string): Promise<void> {
    const move = () => {
      this.#dropDraft();
      this.#unwatch();
      this.update({ path });
      this.state.buffer?.setPath(path);
      this.#unwatch = this.#watch();
    };
    // Whoever asked for the move reports its failure.
    return this.#run(() => moved.then(move, () => {}));
  }

  /** Stores unsaved text in the browser. Returns false if it did not fit. */
  keepDraft(): boolean {
    const { path, buffer, format } = this.state;
    if (!buffer || !this.unsaved || this.#closed) {
      this.#dropDraft();
      return true;
    }
    this.#hasDraft = true;
    const draft = {
      text: buffer.text,
      format,
      ancestors: [...this.#ancestors],
      inStepAt: this.#inStepAt,
    };
    return this.#services.drafts.write(path, draft);
  }

  /** Ends the document and discards its draft. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#unwatch();
    this.#dropDraft();
    this.state.buffer?.destroy();
  }

  #watch(): () => void {
    const { path } = this.state;
    return this.#services.watcher.watch(parentOf(path), (names) => {
      if (!names || names.includes(baseName(path))) this.sync();
    });
  }

  readonly #onEdit = (): void => {
    void this.#services.session.use();
    this.#measureEdits();
    // Wait for a pause in the typing, but not for ever.
    this.#firstEditAt ??= performance.now();
    const patience = this.#firstEditAt + MAX_AUTOSAVE_MS - performance.now();
    this.#saveIn(Math.min(AUTOSAVE_MS, patience));
  };

  #saveIn(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => void this.save(), delay);
  }

  /** Runs disk operations one at a time, so that each sees the ETag that the last one left. */
  #run(operation: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      try {
        await operation();
      } catch (error) {
        this.update({ error: messageOf(error) });
        if (isTransient(error)) this.#saveIn(RETRY_MS);
      }
      this.#settle();
    });
    return this.#queue;
  }

  get #reachable(): boolean {
    return this.#services.session.live && !this.#closed;
  }

  async #pull(): Promise<void> {
    if (!this.#reachable) return;
    const { session, files } = this.#services;
    const { gaps } = session;
    if (this.state.edited && gaps !== this.#gaps) await this.#disownRestoredFile();
    const found = await readVersion(files, this.state.path, this.#base?.etag);
    if (this.#closed) return;
    this.#gaps = gaps;
    this.#inStepAt = serverNow();
    const { buffer, edited } = this.state;
    this.update({ error: null, conflict: null, deleted: false });
    if (!found) return;
    if (buffer && "obstacle" in found && found.obstacle === "file_not_found") {
      this.update({ deleted: true });
    } else if (!buffer || !edited) {
      this.#load(found);
    } else if ("text" in found && this.#supersedes(buffer, found)) {
      this.#rebase(found);
    } else {
      this.update({ conflict: found });
    }
  }

  /** Edits from before a restore may not replace the restored file, even the one they began from. */
  async #disownRestoredFile(): Promise<void> {
    if (!(await this.#services.session.wasRestoredSince(this.#inStepAt))) return;
    this.#base = null;
    this.#ancestors.clear();
  }

  #supersedes(buffer: TextBuffer, version: TextVersion): boolean {
    return version.text.eq(buffer.text) || this.#ancestors.has(fingerprint(version.text));
  }

  async #push(precondition: Precondition): Promise<void> {
    const { path, buffer, format } = this.state;
    if (!buffer || !this.#reachable) return;
    const file = { text: buffer.text, format };
    this.#ancestors.add(fingerprint(file.text));
    this.update({ saving: true });
    try {
      const etag = await this.#services.files.write(path, encode(file), precondition);
      this.#rebase({ ...file, etag });
    } catch (error) {
      if (!hasCode(error, "stale_file", "file_exists", "file_not_found")) throw error;
      await this.#pull();
      this.#saveIn(AUTOSAVE_MS);
    } finally {
      this.update({ saving: false });
    }
  }

  #load(version: DiskVersion): void {
    const { path, buffer } = this.state;
    if ("obstacle" in version) {
      buffer?.destroy();
      this.#base = null;
      this.update({ buffer: null, obstacle: version.obstacle, conflict: null });
      return;
    }
    if (buffer) buffer.replace(version.text);
    else this.update({ buffer: new TextBuffer(path, version.text, this.#onEdit), obstacle: null });
    this.#rebase(version);
  }

  #rebase(version: TextVersion): void {
    this.#base = version;
    this.#inStepAt = serverNow();
    this.#ancestors = new Set([fingerprint(version.text)]);
    this.#measureEdits();
    this.update({ format: version.format, error: null, conflict: null, deleted: false });
  }

  #measureEdits(): void {
    const { buffer } = this.state;
    this.update({ edited: buffer !== null && !this.#base?.text.eq(buffer.text) });
  }

  #settle(): void {
    this.#measureEdits();
    this.keepDraft();
  }

  #dropDraft(): void {
    // Only our own: another browser tab may be keeping a draft of the same file.
    if (this.#hasDraft) this.#services.drafts.remove(this.state.path);
    this.#hasDraft = false;
  }
}
