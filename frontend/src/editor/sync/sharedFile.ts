import { type ChangeSet, Text } from "@codemirror/state";
import { messageOf } from "../../api/client";
import { baseName, parentOf } from "../../files/paths";
import { RETRY_MS } from "../../workbench/calls";
import { serverNow } from "../../workbench/clock";
import { Store } from "../../workbench/store";
import { TextBuffer } from "../buffer";
import type { DocumentServices } from "../document";
import type { Draft } from "../drafts";
import { type FileState, fileOf, holdsOnlyCopy, isObstacle, UNOPENED } from "../fileState";
import { changesBetween, fingerprint } from "./changes";
import { Journal } from "./journal";
import { type Connection, DocumentLink, type Problem, type Request } from "./link";
import { colleaguesIn, cursorsIn } from "./presence";
import type { Replica } from "./replica";

const DRAFT_MS = 300;
const LOOK_GAP_MS = 500;
const PATIENCE_MS = 15_000;
const NO_LONGER_TEXT = ["binary_file", "file_too_large", "is_a_directory", "not_a_file"];

/** Keeps a buffer in step with the server's document, and loses no edit when they part. */
export class SharedFile extends Store<FileState> {
  readonly #services: DocumentServices;
  #path: string;
  #link: DocumentLink | null = null;
  /** The connection that the buffer is in step with. */
  #joined: Connection | null = null;
  /** Holds the buffer's text, also while offline, for as long as its history is of use. */
  #replica: Replica | null = null;
  #journal = new Journal();
  #inStepAt = 0;
  readonly #restoreChecks = new WeakMap<Connection, "asked" | "answered">();
  #hasDraft = false;
  #closed = false;
  #draftTimer: number | undefined;
  #retryTimer: number | undefined;
  #unwatch: (() => void) | null = null;

  constructor(path: string, services: DocumentServices) {
    super(UNOPENED);
    this.#path = path;
    this.#services = services;
  }

  async open(): Promise<void> {
    await this.#services.drafts.adopt(this.#path, (draft) => this.#takeDraft(draft));
    if (!this.#link) this.#connect();
  }

  /** Tries again what was refused, and picks up any draft that a closed tab left. */
  retry(): void {
    if (!this.#link) this.#connect();
    // Without locks, a draft that turns up now is most likely a living tab's.
    else if (navigator.locks) void this.open();
  }

  /** Resolves once the edits are on disk, or cannot be put there now. `state` says which. */
  async save(): Promise<void> {
    this.keepDraft();
    if (!this.state.edited) return;
    if (!this.#link && this.state.error) this.#connect();
    await this.#arrival();
    if (this.state.edited && !this.state.conflict) await this.#ask({ type: "save" });
  }

  /** Converts the file, or reads it in another encoding. Throws if that is refused. */
  async change(request: Request): Promise<void> {
    await this.#services.session.use();
    await this.#arrival();
    const problem = await this.#ask(request);
    if (problem) throw new Error(problem.detail);
  }

  /** Writes the buffer over the conflicting version, or where the file was deleted. */
  async keepMine(): Promise<void> {
    const { buffer, deleted, format } = this.state;
    const connection = this.#link?.connection;
    if (!buffer) return;
    if (connection?.status) {
      const theirs = connection.replica.text;
      if (!this.#joined) this.#carryOver(connection, theirs, changesBetween(theirs, buffer.text));
      await this.#ask({ type: "save", overwrite: true });
      return;
    }
    try {
      const ancestors = [fingerprint(buffer.text)];
      await this.#services.files.write(this.#path, fileOf(this.state), deleted ? "absent" : {});
      this.#startOver(new Journal({ ancestors }));
      this.#inStepAt = serverNow();
      this.update({ conflict: null, deleted: false, error: null });
      this.#connect();
      if (format.encoding !== "utf-8") await this.change({ type: "set_format", ...format });
    } catch (error) {
      this.update({ error: messageOf(error) });
    }
  }

  /** Replaces the buffer with the conflicting version. Undo brings the edits back. */
  takeTheirs(): void {
    const { buffer, conflict } = this.state;
    if (!buffer || !conflict) return;
    if (conflict.text) buffer.take(changesBetween(buffer.text, conflict.text), true);
    this.#startOver(new Journal());
    this.update({ conflict: null });
    const connection = conflict.text && this.#link?.connection;
    if (connection?.status) this.#join(connection);
    else this.#connect();
    this.keepDraft();
  }

  /** Leaves the file alone until `path` says where it is to be found from then on. */
  async moveTo(path: Promise<string>): Promise<void> {
    this.#disconnect();
    this.#stopWatching();
    const destination = await path;
    this.#dropDraft();
    this.#path = destination;
    this.state.buffer?.setPath(destination);
    this.keepDraft();
    this.#connect();
  }

  /** Stores unsaved text in the browser. Returns false if it did not fit. */
  keepDraft(): boolean {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    const { buffer, format } = this.state;
    if (!buffer || !holdsOnlyCopy(this.state) || this.#closed) {
      this.#dropDraft();
      return true;
    }
    this.#hasDraft = true;
    return this.#services.drafts.write(this.#path, {
      ...this.#journal.history,
      lines: buffer.text.toJSON(),
      format: { encoding: format.encoding, bom: format.bom, lineEnd: format.line_end },
      inStepAt: this.#inStepAt,
    });
  }

  /** Ends the document and discards its draft. */
  close(): void {
    this.#closed = true;
    this.#disconnect();
    this.#stopWatching();
    this.keepDraft();
    this.state.buffer?.destroy();
  }

  #connect(): void {
    this.#disconnect();
    if (this.#closed) return;
    this.#link = new DocumentLink(this.#services.session, this.#path, {
      onStatus: (connection) => (this.#joined ? this.#noteStatus() : this.#join(connection)),
      onPeople: () => this.#showPeople(),
      onLost: () => this.#part(),
      onRefused: (problem) => this.#noteRefusal(problem),
    });
  }

  #connectIn(delay: number): void {
    this.#retryTimer ??= window.setTimeout(() => this.#connect(), delay);
  }

  #disconnect(): void {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    this.#link?.close();
    this.#link = null;
    this.#part();
  }

  #part(): void {
    this.#joined = null;
    this.update({ connected: false });
    this.#showPeople();
  }

  /** Brings the buffer and a new connection's document into step, if that loses nothing. */
  #join(connection: Connection): void {
    const { replica, canEdit } = connection;
    const { buffer } = this.state;
    // The last edits of someone who has become a viewer may have arrived unanswered.
    if (!canEdit && buffer?.text.eq(replica.text)) this.#startOver(new Journal());
    const { edited } = this.state;
    this.update({ readOnly: !canEdit });
    buffer?.setReadOnly(!canEdit);
    if (edited && canEdit && this.#restoreChecks.get(connection) !== "answered") {
      void this.#checkForRestore(connection);
    } else if (edited && !canEdit) {
      this.update({ conflict: { text: replica.text } });
    } else if (this.#replica?.epoch === replica.epoch) {
      const unsent = this.#replica.lackedBy(replica);
      this.#replica.take(replica.lackedBy(this.#replica));
      replica.take(unsent);
      if (edited && this.#link) this.#journal.noteAllSent(this.#link.sendUpdate(unsent));
      this.#follow(connection);
    } else {
      const theirs = replica.text;
      const own = this.#journal.carryOver(buffer?.text ?? theirs, theirs);
      if (own) this.#carryOver(connection, theirs, own);
      else this.#holdBack({ text: theirs });
    }
  }

  /** Edits from before a restore may not go into the restored file, even the one they began from. */
  async #checkForRestore(connection: Connection): Promise<void> {
    if (this.#restoreChecks.has(connection)) return;
    this.#restoreChecks.set(connection, "asked");
    const restored = await this.#services.session
      .wasRestoredSince(this.#inStepAt)
      .catch(() => null);
    if (this.#link?.connection !== connection || this.#joined) return;
    if (restored === null) return this.#connectIn(RETRY_MS);
    if (restored && this.state.edited) this.#startOver(new Journal({ ancestors: [] }));
    this.#restoreChecks.set(connection, "answered");
    this.#join(connection);
  }

  /** Makes the buffer `theirs` with `own` applied, and sends `own` as new edits. */
  #carryOver(connection: Connection, theirs: Text, own: ChangeSet): void {
    this.#show(own.apply(theirs)).setReadOnly(!connection.canEdit);
    this.#journal = new Journal();
    const update = connection.replica.edit(own);
    if (update && this.#link) this.#journal.addOwn(own, theirs, this.#link.sendUpdate(update));
    this.#follow(connection);
  }

  #follow(connection: Connection): void {
    this.#joined = connection;
    this.#replica = connection.replica;
    connection.replica.follow((changes) => {
      if (this.#replica !== connection.replica) return;
      this.#journal.addOthers(changes);
      this.state.buffer?.take(changes);
    });
    this.#stopWatching();
    this.#noteStatus();
    this.keepDraft();
    this.#shareCursor();
    this.#showPeople();
  }

  /** From here on, only the user's choice or an equal text joins the buffer to the file again. */
  #holdBack(conflict: FileState["conflict"]): void {
    this.#startOver(new Journal({ ancestors: [] }));
    this.update({ conflict, deleted: false, error: null });
    this.keepDraft();
  }

  #startOver(journal: Journal): void {
    this.#journal = journal;
    this.#replica = null;
    this.update({ edited: journal.hasEdits });
  }

  #noteStatus(): void {
    if (!this.#joined?.status) return;
    const { received, saved, format, problem } = this.#joined.status;
    const wasAtRest = this.state.connected && !this.state.edited;
    this.#inStepAt = serverNow();
    if (saved) this.#journal.noteSaved(received);
    const edited = this.#journal.hasEdits;
    const deleted = problem?.code === "deleted";
    const isNoText = problem !== null && NO_LONGER_TEXT.includes(problem.code);
    this.update({
      format,
      edited,
      deleted,
      connected: true,
      obstacle: null,
      conflict: isNoText && edited ? { text: null } : null,
      error: problem && !deleted && !isNoText ? problem.detail : null,
    });
    if (isNoText && !edited) this.#noteRefusal(problem);
    if (!edited) this.keepDraft();
    if (!edited && !wasAtRest && this.#joined) this.retry();
    this.#showPeople();
  }

  #noteRefusal({ code, detail }: Problem): void {
    this.#disconnect();
    const { buffer, edited } = this.state;
    if (!isObstacle(code)) {
      // The server may have refused an update, and would refuse it again.
      this.#replica = null;
      this.update({ error: detail });
    } else if (buffer && (code === "file_not_found" || code === "not_a_directory")) {
      this.update({ deleted: true, conflict: null, error: null });
    } else if (edited && code === "permission_denied") {
      this.update({ error: detail });
    } else if (edited) {
      this.#holdBack({ text: null });
    } else {
      this.#replica = null;
      this.update({ buffer: null, obstacle: code, deleted: false, error: null });
      buffer?.destroy();
    }
    this.keepDraft();
    this.#unwatch ??= this.#services.watcher.watch(parentOf(this.#path), (names) => {
      if (!this.#joined && (names?.includes(baseName(this.#path)) ?? true)) {
        this.#connectIn(LOOK_GAP_MS);
      }
    });
  }

  #stopWatching(): void {
    this.#unwatch?.();
    this.#unwatch = null;
  }

  #onEdit(changes: ChangeSet, before: Text): void {
    void this.#services.session.use();
    const update = this.#replica?.edit(changes);
    const sentAs = update && this.#joined ? this.#link?.sendUpdate(update) : null;
    this.#journal.addOwn(changes, before, sentAs ?? null);
    this.update({ edited: true });
    this.#draftTimer ??= window.setTimeout(() => this.keepDraft(), DRAFT_MS);
  }

  #show(text: Text): TextBuffer {
    const known = this.state.buffer;
    known?.take(changesBetween(known.text, text));
    const buffer =
      known ??
      new TextBuffer(this.#path, text, {
        onEdit: (changes, before) => this.#onEdit(changes, before),
        onCursor: () => this.#shareCursor(),
      });
    this.update({ buffer, obstacle: null });
    return buffer;
  }

  #takeDraft(draft: Draft): boolean {
    if (holdsOnlyCopy(this.state) || this.#closed) return false;
    const { encoding = "utf-8", bom, lineEnd } = draft.format;
    this.#disconnect();
    this.#startOver(new Journal(draft));
    this.#show(Text.of(draft.lines));
    this.#inStepAt = draft.inStepAt ?? 0;
    this.#hasDraft = true;
    // A draft with no edits is the text of a file that was deleted.
    this.update({ format: { encoding, bom, line_end: lineEnd }, deleted: !this.state.edited });
    return true;
  }

  #dropDraft(): void {
    if (this.#hasDraft) this.#services.drafts.remove(this.#path);
    this.#hasDraft = false;
  }

  #shareCursor(): void {
    const selection = this.state.buffer?.pane?.view.state.selection;
    if (!selection || !this.#joined?.canEdit) return;
    this.#link?.sendCursor(this.#joined.replica.describe(selection));
  }

  #showPeople(): void {
    const cursors = cursorsIn(this.#joined);
    this.state.buffer?.showCursors(cursors);
    this.update({ colleagues: colleaguesIn(this.#joined, cursors) });
  }

  async #ask(request: Request): Promise<Problem | null> {
    const noAnswer = { code: "offline", detail: "The sandbox did not answer. Try again." };
    if (!this.#joined?.canEdit || !this.#link) return noAnswer;
    const late = new Promise<Problem>((resolve) => setTimeout(resolve, PATIENCE_MS, noAnswer));
    return Promise.race([this.#link.request(request), late]);
  }

  /** Resolves once a connection that is on its way has been joined, or cannot be. */
  #arrival(): Promise<void> {
    const { session } = this.#services;
    return new Promise((resolve) => {
      const finish = () => {
        for (const stop of subscriptions) stop();
        clearTimeout(timer);
        resolve();
      };
      const check = () => {
        if (this.#joined || this.state.conflict || !this.#link || !session.live) finish();
      };
      const subscriptions = [this.subscribe(check), session.subscribe(check)];
      const timer = setTimeout(finish, PATIENCE_MS);
      check();
    });
  }
}
