import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import type { FileApi } from "./api";
import { type Entry, followFolder, type Listing } from "./listing";
import { afterMove, baseName, foldersAbove, HOME, parentOf } from "./paths";
import type { FolderWatcher } from "./watcher";

/** A name being typed: for a new entry in the folder `path`, or a new name for `path`. */
export interface Naming {
  action: "file" | "folder" | "rename";
  path: string;
}

export interface Upload {
  label: string;
  done: number;
  cancel(): void;
}

interface ExplorerState {
  /** The home, or for a viewer the shared folder. */
  root: string;
  /** Only the folders whose entries are on show. */
  listings: ReadonlyMap<string, Listing>;
  expanded: string[];
  /** The row that the keyboard is on. */
  selected: string | null;
  selection: ReadonlySet<string>;
  naming: Naming | null;
  clipboard: { paths: ReadonlySet<string>; cut: boolean } | null;
  uploads: ReadonlyMap<number, Upload>;
}

interface ExplorerServices {
  session: Session;
  files: FileApi;
  watcher: FolderWatcher;
  storage: SandboxStorage;
}

/** The file tree's state. It lists and watches exactly the folders that are open. */
export class Explorer extends Store<ExplorerState> {
  /** Where a range of rows starts. */
  anchor: string | null = null;
  /** What takes back each deletion and move of this page, the latest last. */
  readonly undos: (() => Promise<void>)[] = [];
  readonly #services: ExplorerServices;
  readonly #followed = new Map<string, () => void>();

  constructor(services: ExplorerServices) {
    super({
      root: HOME,
      listings: new Map(),
      expanded: services.storage.read<string[]>("expanded") ?? [],
      selected: null,
      selection: new Set(),
      naming: null,
      clipboard: null,
      uploads: new Map(),
    });
    this.#services = services;
    const { session } = services;
    session.subscribe(() => {
      const { sandbox } = session.state;
      if (!sandbox) return;
      this.update({ root: session.canEdit ? HOME : sandbox.folder });
      this.#followOpenFolders();
    });
  }

  entry(path: string): Entry | undefined {
    return this.state.listings.get(parentOf(path))?.byName.get(baseName(path));
  }

  /** The folder that `path` is, or else the one that holds it. */
  folderAt(path: string | null): string {
    const entry = path && this.entry(path);
    if (!entry) return this.state.root;
    return entry.isFolder ? path : parentOf(path);
  }

  /** What an action on `path` applies to: the selection if it is in it, less what is in a folder that is too. */
  targets(path = this.state.selected): string[] {
    const { selection } = this.state;
    const paths = path && !selection.has(path) ? [path] : [...selection];
    const isInner = (each: string) => foldersAbove(each).some((folder) => selection.has(folder));
    return paths.filter((each) => this.entry(each) && (paths.length === 1 || !isInner(each)));
  }

  /** What to select once `paths` are gone. */
  neighbourOf(paths: string[]): string {
    const folder = parentOf(paths[0] ?? "");
    const siblings = this.state.listings.get(folder)?.entries ?? [];
    const gone = new Set(paths);
    const first = siblings.findIndex(({ path }) => gone.has(path));
    const next = siblings.find(({ path }, index) => index > first && !gone.has(path));
    return (next ?? siblings[first - 1])?.path ?? folder;
  }

  select(selected: string | null, selection?: Iterable<string>): void {
    if (!selection) this.anchor = selected;
    this.update({ selected, selection: new Set(selection ?? (selected ? [selected] : [])) });
  }

  /** Opens the folders above `path` and selects it, along with `others`. */
  reveal(path: string, others?: string[]): void {
    this.expand(foldersAbove(path));
    this.select(path, others);
  }

  expand(folders: string[]): void {
    const { expanded } = this.state;
    const closed = folders.filter((path) => path !== HOME && !expanded.includes(path));
    if (closed.length > 0) this.setExpanded([...expanded, ...closed]);
  }

  setExpanded(expanded: string[]): void {
    if (expanded.length > this.state.expanded.length) void this.#services.session.use();
    this.#services.storage.write("expanded", expanded);
    this.update({ expanded });
    this.#followOpenFolders();
  }

  setNaming(naming: Naming | null): void {
    if (naming && naming.action !== "rename") this.expand([naming.path]);
    this.update({ naming });
  }

  setClipboard(paths: string[], cut = false): void {
    this.update({ clipboard: paths.length > 0 ? { paths: new Set(paths), cut } : null });
  }

  setUpload(key: number, upload: Upload | null): void {
    const uploads = new Map(this.state.uploads);
    if (upload) uploads.set(key, upload);
    else uploads.delete(key);
    this.update({ uploads });
  }

  followMove(source: string, destination: string): void {
    this.setExpanded(this.state.expanded.map((path) => afterMove(path, source, destination)));
    this.reveal(destination);
  }

  #isOpen(path: string): boolean {
    if (path === this.state.root) return true;
    if (!this.entry(path)?.isFolder) return false;
    return this.state.expanded.includes(path) && this.#isOpen(parentOf(path));
  }

  #followOpenFolders(): void {
    const { root, expanded } = this.state;
    const open = new Set([root, ...expanded].filter((path) => this.#isOpen(path)));
    for (const [path, stop] of this.#followed) {
      if (open.has(path)) continue;
      stop();
      this.#followed.delete(path);
    }
    for (const path of open) {
      if (this.#followed.has(path)) continue;
      const stop = followFolder(path, this.#services, (listing) => {
        this.update({ listings: new Map(this.state.listings).set(path, listing) });
        this.#followOpenFolders();
      });
      this.#followed.set(path, stop);
    }
    const kept = [...this.state.listings].filter(([path]) => open.has(path));
    if (kept.length < this.state.listings.size) this.update({ listings: new Map(kept) });
  }
}
