import { ApiError, hasCode } from "../api/client";
import type { DocumentServices, SaveStatus } from "../editor/document";
import { baseName, parentOf } from "../files/paths";
import type { Macros } from "../markdown/typeset";
import { Store } from "../workbench/store";
import { Cell } from "./cell";
import { type CellDraft, draftOf, recover } from "./drafts";
import { NotebookLink } from "./link";
import { type Change, Outbox } from "./outbox";
import type { News, Problem, Request, Result, Status, WholeCell } from "./protocol";
import { Selection } from "./selection";
import { insert } from "./structure";

interface NotebookServices extends Pick<DocumentServices, "session" | "files"> {
  watcher: Pick<DocumentServices["watcher"], "watch">;
  drafts: Pick<DocumentServices["drafts"], "readCells" | "writeCells">;
}

interface NotebookState {
  path: string;
  cells: Cell[];
  /** Null until the notebook has opened. While the link is down, the last that was heard. */
  status: Status | null;
  connected: boolean;
  /** For a viewer, whose socket the server closes at any request. */
  readOnly: boolean;
  /** Why the notebook cannot be opened. */
  obstacle: Problem | null;
  /** The changes on their way, and the ids of the cells that they will run. */
  sending: boolean;
  aboutToRun: string[];
  /** Goes up when code has run, or the kernel is another. */
  runs: number;
  lineNumbers: boolean;
  variables: boolean;
  showKeys: boolean;
  dismissedNotice: string | null;
}

type ViewOptions = "lineNumbers" | "variables" | "showKeys" | "dismissedNotice";

/** These say that the link is down, not that anything is wrong with the notebook. */
const PASSING =
  /^(sandbox_|host_|gateway_|guest_|link_|events_|signed_out|unauthenticated|access_changed|role_required)/;
const SAVE_PATIENCE_MS = 15_000;
const DRAFT_MS = 500;

/** This page's copy of a notebook that lives in the sandbox, with the changes not yet sent. */
export class Notebook extends Store<NotebookState> {
  readonly services: NotebookServices;
  readonly selection = new Selection();
  readonly outbox = new Outbox(() => this.#refresh());
  readonly macros: Macros = {};
  /** The cell at the top of the screen, and how far it is scrolled, while no view shows it. */
  scroll: { cell: string; offset: number } | null = null;
  readonly #cells = new Map<string, Cell>();
  /** The order that the sandbox last sent. */
  #order: string[] = [];
  /** Stands in an empty notebook, and joins it only when used, so that opening changes nothing. */
  #blank: Cell | null = null;
  readonly #editsWaiting = new Set<Cell>();
  #strays: CellDraft[];
  #hasDraft: boolean;
  #draftTimer: number | undefined;
  #link: NotebookLink;
  #unwatch = () => {};
  readonly #unfollow: () => void;
  #closed = false;

  constructor(path: string, services: NotebookServices) {
    super({
      path,
      cells: [],
      status: null,
      connected: false,
      readOnly: !services.session.canEdit,
      obstacle: null,
      sending: false,
      aboutToRun: [],
      runs: 0,
      lineNumbers: false,
      variables: false,
      showKeys: false,
      dismissedNotice: null,
    });
    this.services = services;
    this.#strays = services.drafts.readCells<CellDraft>(path);
    this.#hasDraft = this.#strays.length > 0;
    this.#link = this.#connect();
    const { session } = services;
    // A run that waited through a stop would start when nobody expects it.
    const subscriptions = [
      session.onLiveChange((live) => {
        if (!live && !session.state.waking) this.outbox.dropRuns();
      }),
      session.subscribe(() => this.#setReadOnly(!session.canEdit)),
    ];
    this.#unfollow = () => {
      for (const stop of subscriptions) stop();
    };
  }

  get saveStatus(): SaveStatus {
    const { status, connected, obstacle, sending } = this.state;
    const unsent = this.#drafts().length > 0;
    if (obstacle || !status) return unsent ? "unsaved" : "saved";
    if (status.problem?.code === "deleted") return "deleted";
    if (status.problem) return status.problem.code === "broken_notebook" ? "conflict" : "failed";
    if (!connected || this.state.readOnly) return sending || unsent ? "unsaved" : "saved";
    if (sending || !status.saved) return "saving";
    return unsent ? "failed" : "saved";
  }

  /** Whether closing would lose anything. What the sandbox has, it saves without this page. */
  get unsaved(): boolean {
    const status = this.saveStatus;
    return status === "saving" ? this.state.sending : status !== "saved";
  }

  /** Whether the sandbox has the cell now. */
  holds(id: string): boolean {
    return this.#order.includes(id);
  }

  cell(id: string): Cell | undefined {
    return this.#cells.get(id);
  }

  /** Asks at once, ahead of any changes that wait. */
  request<Sent extends Request>(request: Sent): Promise<Result<Sent["type"]>> {
    if (this.state.readOnly)
      return Promise.reject(new ApiError(403, "role_required", "You are a viewer."));
    return this.#link.request(request);
  }

  /** Queues a change to the cells on show, and the `added` cells that it brings. */
  change(change: Change, added: Cell[] = []): void {
    void this.services.session.use();
    const blank = this.#blank;
    this.#blank = null;
    if (blank) insert(this, [blank], 0);
    for (const cell of added) this.#cells.set(cell.id, cell);
    this.outbox.add(change);
  }

  /** Sends a cell's text, as it is when its turn comes. */
  edited(cell: Cell): void {
    if (!this.state.connected) this.#keepDraftSoon();
    void this.services.session.use();
    if (this.#editsWaiting.has(cell)) return;
    this.#editsWaiting.add(cell);
    this.change({
      failure: "Could not save an edit",
      repeatable: true,
      send: async () => {
        this.#editsWaiting.delete(cell);
        // If the cell is gone, its text has been put in a new one.
        await this.push(cell).catch((error) => {
          if (!hasCode(error, "cell_not_found")) throw error;
        });
      },
    });
  }

  push(cell: Cell): Promise<void> {
    return cell.source.push((base, source) =>
      this.request({ type: "edit", cell: cell.id, base, source }),
    );
  }

  /** Gets everything into the file, if the sandbox is in reach. A failure shows in `state`. */
  async save(): Promise<void> {
    this.keepDraft();
    const { session } = this.services;
    const { obstacle, readOnly } = this.state;
    if (this.saveStatus === "saved" || obstacle || readOnly || !session.live) return;
    this.#sendEdits();
    const saved = new Promise<void>((resolve) => {
      const send = () =>
        this.request({ type: "save", overwrite: false })
          .then(() => this.#noteStored())
          .then(done, done);
      const timer = window.setTimeout(done, SAVE_PATIENCE_MS);
      const stopWaiting = session.onLiveChange(done);
      function done() {
        clearTimeout(timer);
        stopWaiting();
        resolve();
      }
      this.outbox.add({ failure: "Could not save", send });
    });
    await saved;
  }

  /** Stores unsent text in the browser. Returns false if it did not fit. */
  keepDraft(): boolean {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    const drafts = this.#closed ? [] : this.#drafts();
    // Only our own is removed: another browser tab may be keeping one.
    if (drafts.length === 0 && !this.#hasDraft) return true;
    this.#hasDraft = drafts.length > 0;
    return this.services.drafts.writeCells(this.state.path, drafts);
  }

  moveTo(path: string): void {
    if (path === this.state.path) return;
    if (this.#hasDraft) this.services.drafts.writeCells(this.state.path, []);
    this.update({ path });
    this.keepDraft();
    this.retry();
  }

  /** Tries again to open a notebook that could not be opened. */
  retry(): void {
    if (!this.state.obstacle || this.#closed) return;
    this.#link.close();
    this.#link = this.#connect();
  }

  show(options: Partial<Pick<NotebookState, ViewOptions>>): void {
    this.update(options);
  }

  /** Leaves the kernel and its queue running, and discards what was not sent. */
  close(): void {
    this.#closed = true;
    this.#link.close();
    this.#unwatch();
    this.#unfollow();
    this.keepDraft();
    for (const cell of this.#cells.values()) cell.editor?.destroy();
  }

  /** Changes that were not sent wait, and stay on screen, in case the role comes back. */
  #setReadOnly(readOnly: boolean): void {
    if (readOnly === this.state.readOnly) return;
    this.update({ readOnly });
    if (readOnly) this.outbox.dropRuns();
    this.outbox.setOpen(this.state.connected && !readOnly);
  }

  #connect(): NotebookLink {
    return new NotebookLink(this.services.session, {
      path: () => this.state.path,
      onNews: (news) => this.#receive(news),
      onLost: () => {
        const { connected, status, cells } = this.state;
        if (connected && !status?.saved) for (const { source } of cells) source.doubt();
        this.outbox.setOpen(false);
        this.update({ connected: false });
        this.#keepDraftSoon();
      },
      onRefused: (problem) => PASSING.test(problem.code) || this.#refuse(problem),
    });
  }

  #refuse(obstacle: Problem): void {
    this.#link.close();
    this.#unwatch();
    this.update({ obstacle });
    const { path } = this.state;
    let watching = false;
    this.#unwatch = this.services.watcher.watch(parentOf(path), (names) => {
      // The first call says only that the watch is in place.
      if (names ? names.includes(baseName(path)) : watching) this.retry();
      watching = true;
    });
  }

  #receive(news: News): void {
    switch (news.type) {
      case "cells":
        this.#takeCells(news.order, news.cells);
        break;
      case "cell":
        this.#cells.get(news.id)?.change(news);
        if (typeof news.execution_count === "number") this.update({ runs: this.state.runs + 1 });
        break;
      case "status":
        this.#takeStatus(news);
        break;
      default:
        news satisfies never;
    }
  }

  #takeCells(order: string[], wholes: WholeCell[]): void {
    for (const whole of wholes) {
      const known = this.#cells.get(whole.id);
      if (known) known.replace(whole);
      // One that comes later, such as the half of a split, is not in the file yet.
      else this.#cells.set(whole.id, new Cell(whole, this.state.connected ? "" : whole.source));
    }
    const before = this.state.cells;
    const { active, editing } = this.selection.state;
    this.#order = order;
    const kept = new Set(this.#expectedOrder());
    const lost = before.filter((cell) => cell.source.dirty && !kept.has(cell.id));
    const strays = [...this.#strays, ...lost.map((cell) => draftOf(cell, before))];
    this.#strays = [];
    this.#refresh();
    for (const stray of strays) {
      const heir = recover(this, stray);
      if (editing && stray.id === active?.id) this.selection.edit(heir);
    }
  }

  #takeStatus(status: Status): void {
    const { status: last, connected, runs } = this.state;
    // A path that differs from the start is only the other name of a link.
    if (last && connected && last.path !== status.path) this.moveTo(status.path);
    const fresh = !connected || status.kernel.state === "starting";
    this.#unwatch();
    this.update({ status, connected: true, obstacle: null, runs: runs + Number(fresh) });
    if (status.saved) this.#noteStored();
    if (!connected) this.#sendEdits();
    this.outbox.setOpen(!this.state.readOnly);
    if (!connected) this.#refresh();
  }

  #sendEdits(): void {
    for (const cell of this.state.cells) if (cell.source.dirty) this.edited(cell);
  }

  #noteStored(): void {
    for (const id of this.#order) this.#cells.get(id)?.source.noteStored();
  }

  #expectedOrder(): string[] {
    const { changes } = this.outbox;
    return changes.reduce((order, change) => change.reorder?.(order) ?? order, this.#order);
  }

  #refresh(): void {
    const { changes } = this.outbox;
    let cells = this.#expectedOrder().flatMap((id) => this.#cells.get(id) ?? []);
    this.#blank = cells.length === 0 ? (this.#blank ?? Cell.create("code")) : null;
    if (this.#blank) cells = [this.#blank];
    if (changes.length === 0) this.#forgetDeleted();
    const aboutToRun = changes.flatMap((change) => change.runs ?? []);
    this.selection.follow(cells);
    this.update({
      cells: unlessSame(cells, this.state.cells),
      aboutToRun: unlessSame(aboutToRun, this.state.aboutToRun),
      sending: changes.length > 0,
    });
    if (this.#hasDraft && changes.length === 0) this.keepDraft();
    else if (!this.state.connected) this.#keepDraftSoon();
  }

  #forgetDeleted(): void {
    if (this.#cells.size === this.#order.length) return;
    const kept = new Set(this.#order);
    for (const [id, cell] of this.#cells) {
      if (kept.has(id)) continue;
      cell.editor?.destroy();
      this.#cells.delete(id);
    }
  }

  #drafts(): CellDraft[] {
    const { cells } = this.state;
    const held = new Set(this.#order);
    const unsent = cells.filter(({ id, source }) => source.dirty || (source.text && !held.has(id)));
    return [...this.#strays, ...unsent.map((cell) => draftOf(cell, cells))];
  }

  #keepDraftSoon(): void {
    this.#draftTimer ??= window.setTimeout(() => this.keepDraft(), DRAFT_MS);
  }
}

/** Keeps a list's identity while its items are the same, so that nothing is redrawn for it. */
function unlessSame<Item>(next: Item[], last: Item[]): Item[] {
  const same = next.length === last.length && next.every((item, index) => item === last[index]);
  return same ? last : next;
}
