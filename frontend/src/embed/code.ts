import type { Fork } from "./fork";
import { fetchListing, revealMarked, scrollTopOf, spotIn } from "./listing";
import type { Editor } from "./live/editor";
import type { LiveNotebook } from "./live/notebook";
import type { Machine } from "./machine";
import { part, whileHere } from "./page";
import { absolute, relative, settings } from "./settings";

const SAVE_MS = 400;
const NOTEBOOK_PX = 440;

interface Listener {
  onRun(): void;
  onSaved(): void;
  onResize(): void;
  onFailure(error: unknown): void;
}

/** The pane that shows a file: first as a listing, and then in an editor or as a notebook. */
export class CodePane {
  file = settings.file;
  #lines = settings.lines;
  readonly #machine: Machine;
  readonly #listener: Listener;
  readonly #element = part("code");
  readonly #chooser = part<HTMLSelectElement | HTMLElement>("file");
  readonly #firstListing = part("listing");
  #listing: HTMLElement | null = this.#firstListing;
  #editor: Editor | null = null;
  #notebook: LiveNotebook | null = null;
  #opening: Promise<void> | null = null;
  /** Of several files that were asked for, the last is shown. */
  #turn = 0;
  #saveTimer: number | undefined;
  /** What the reader typed between their click and the editor's arrival. */
  #typedAhead = "";

  constructor(machine: Machine, listener: Listener) {
    this.#machine = machine;
    this.#listener = listener;
    revealMarked(this.#firstListing);
    const inListing = ({ target }: Event) =>
      this.#listing?.hasAttribute("tabindex") && this.#listing.contains(target as Node);
    const edit = () =>
      void this.goLive(whileHere())
        .then(() => this.#editor?.type(this.#typedAhead), listener.onFailure)
        .finally(() => {
          this.#typedAhead = "";
        });
    this.#element.addEventListener("click", (event) => {
      // Somebody who selects code wants to copy it.
      if (inListing(event) && getSelection()?.isCollapsed !== false) edit();
    });
    this.#element.addEventListener("keydown", (event) => {
      if (!inListing(event)) return;
      if (this.#opening && !this.isNotebook) this.#typeAhead(event);
      else if (event.key === "Enter") edit();
    });
    this.#element.addEventListener("focusin", () => this.refresh());
    this.#chooser.addEventListener("change", ({ target }) => {
      this.show((target as HTMLSelectElement).value, null).catch(listener.onFailure);
    });
  }

  get isNotebook(): boolean {
    return isNotebook(this.file);
  }

  /** How tall it would have to be to need no scrolling. */
  get height(): number {
    const listed = (this.#listing?.firstElementChild as HTMLElement | null)?.offsetHeight;
    return listed ?? this.#editor?.height ?? NOTEBOOK_PX;
  }

  /** Forks only for a file that the published listing lacks. */
  async show(name: string, lines: string | null): Promise<void> {
    const [file, turn] = [relative(absolute(name)), ++this.#turn];
    const isLive = this.#machine.live || this.#machine.edited(absolute(file)) !== undefined;
    try {
      const listing = isLive ? null : await fetchListing(file, lines);
      if (turn !== this.#turn) return;
      if (listing) this.#showListing(listing, file, lines);
      else await this.#open(file, lines);
    } finally {
      if (turn === this.#turn) this.#name();
    }
  }

  async goLive(mayFocus = () => false): Promise<LiveNotebook | null> {
    if (this.file && (this.#listing || this.#notebook?.fork.ended)) {
      const spot = this.#listing && spotIn(this.#listing);
      this.#opening ??= this.#open(this.file, this.#lines).finally(() => {
        this.#opening = null;
      });
      await this.#opening;
      if (spot && mayFocus()) this.#editor?.focus(spot);
      if (mayFocus()) this.#notebook?.focus();
    }
    return this.#notebook;
  }

  /** Takes up what a program or the host page has done to the file. */
  refresh(): void {
    const [fork, editor] = [this.#machine.live, this.#editor];
    if (!fork || !editor) return;
    const version = editor.version;
    this.#machine.read(fork, editor.path).then(
      (text) => editor === this.#editor && version === editor.version && editor.replace(text),
      // The text on show is as good as any.
      () => {},
    );
  }

  written(path: string): void {
    if (!this.file || path !== absolute(this.file)) return;
    this.#editor?.replace(this.#machine.edited(path) ?? "");
    this.goLive().catch(this.#listener.onFailure);
  }

  /** A notebook belongs to one fork, so it has to be opened again in the next. */
  follow(fork: Fork): void {
    if (!this.#notebook || this.#notebook.fork === fork) return;
    this.#notebook.remember();
    this.goLive().catch(this.#listener.onFailure);
  }

  async save(): Promise<void> {
    clearTimeout(this.#saveTimer);
    await this.#notebook?.save();
    if (this.#machine.isSaved || !this.#machine.live) return;
    await this.#machine.save();
    this.#listener.onSaved();
  }

  reset(): void {
    this.#turn++;
    clearTimeout(this.#saveTimer);
    this.#showListing(this.#firstListing, settings.file, settings.lines);
    this.#name();
  }

  #typeAhead(event: KeyboardEvent): void {
    const { key } = event;
    // AltGr, which some keyboards need for brackets, comes as Ctrl with Alt.
    if (event.metaKey || (event.ctrlKey && !event.altKey)) return;
    if (key.length === 1) this.#typedAhead += key;
    else if (key === "Enter" && this.#typedAhead) this.#typedAhead += "\n";
    else if (key === "Backspace") this.#typedAhead = this.#typedAhead.slice(0, -1);
    else return;
    event.preventDefault();
  }

  #showListing(listing: HTMLElement, file: string | null, lines: string | null): void {
    this.#replace(listing, file, lines);
    this.#listing = listing;
    revealMarked(listing);
    this.#listener.onResize();
  }

  async #open(file: string, lines: string | null, asText = !isNotebook(file)): Promise<void> {
    const turn = ++this.#turn;
    this.#element.ariaBusy = "true";
    try {
      await this.#notebook?.save();
      const holder = Object.assign(document.createElement("div"), { className: "mounted" });
      const place = () => turn === this.#turn && this.#replace(holder, file, lines);
      if (asText) await this.#openEditor(absolute(file), lines, holder, place);
      else await this.#openNotebook(absolute(file), holder, place);
      this.#listener.onResize();
    } finally {
      this.#element.ariaBusy = null;
    }
  }

  async #openEditor(path: string, lines: string | null, holder: HTMLElement, place: () => boolean) {
    const machine = this.#machine;
    // An edit can be read with no sandbox, even when the server is full.
    const kept = machine.live ? undefined : machine.edited(path);
    const reading = kept ?? machine.use((fork) => machine.read(fork, path));
    const [text, { Editor }] = await Promise.all([reading, import("./live/editor")]);
    const isSame = path === absolute(this.file ?? "") && lines === this.#lines;
    const scrollTop = isSame && this.#listing ? scrollTopOf(this.#listing) : undefined;
    if (!place()) return;
    const save = () => void this.save().catch(this.#listener.onFailure);
    this.#editor = new Editor(holder, {
      ...{ path, text, lines, scrollTop },
      onRun: this.#listener.onRun,
      onSave: save,
      onEdit: (edited) => {
        machine.edit(path, edited);
        clearTimeout(this.#saveTimer);
        this.#saveTimer = window.setTimeout(save, SAVE_MS);
        this.#listener.onResize();
      },
    });
  }

  async #openNotebook(path: string, holder: HTMLElement, place: () => boolean) {
    const forking = this.#machine.use((fork) => fork.check().then(() => fork));
    const [fork, { LiveNotebook }] = await Promise.all([forking, import("./live/notebook")]);
    if (!place()) return;
    const { onFailure } = this.#listener;
    this.#notebook = new LiveNotebook(this.#machine, fork, path, holder, {
      openFile: (other) => void this.show(other, null).catch(onFailure),
      openAsText: () => void this.#open(relative(path), null, true).catch(onFailure),
      close: () => this.reset(),
    });
  }

  #replace(content: HTMLElement, file: string | null, lines: string | null): true {
    this.#editor?.close();
    this.#notebook?.close();
    this.#editor = this.#notebook = this.#listing = null;
    this.#element.replaceChildren(content);
    this.file = file;
    this.#lines = lines;
    return true;
  }

  #name(): void {
    const [chooser, file] = [this.#chooser, this.file];
    if (!file) return;
    if (!(chooser instanceof HTMLSelectElement)) {
      chooser.textContent = file;
      return;
    }
    if (![...chooser.options].some(({ value }) => value === file))
      chooser.add(new Option(file, file));
    chooser.value = file;
  }
}

function isNotebook(file: string | null): boolean {
  return /\.ipynb$/i.test(file ?? "");
}
