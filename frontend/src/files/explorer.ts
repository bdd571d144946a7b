import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { successor } from "../workbench/successor";
import { type Entry, type FileApi, isFolder } from "./api";
import { followFolder, type Listing } from "./listing";
import { afterMove, foldersAbove, HOME, parentOf } from "./paths";
import type { FolderWatcher } from "./watcher";

/** A name being typed: for a new entry in the folder `path`, or a new name for `path`. */
export interface Naming {
  action: "file" | "folder" | "rename";
  path: string;
}

interface ExplorerState {
  /** Only the folders whose entries are on show. */
  listings: ReadonlyMap<string, Listing>;
  expanded: string[];
  selected: string | null;
  naming: Naming | null;
}

interface ExplorerServices {
  session: Session;
  files: FileApi;
  watcher: FolderWatcher;
  storage: SandboxStorage;
}

/** The file tree's state. It lists and watches exactly the folders that are open. */
export class Explorer extends Store<ExplorerState> {
  readonly #services: ExplorerServices;
  readonly #followed = new Map<string, () => void>();

  constructor(services: ExplorerServices) {
    const expanded = services.storage.read<string[]>("expanded") ?? [];
    super({ listings: new Map(), expanded, selected: null, naming: null });
    this.#services = services;
    this.#followOpenFolders();
  }

  entry(path: string): Entry | undefined {
    return this.state.listings.get(parentOf(path))?.entries.get(path);
  }

  /** The folder that `path` is, or else the one that holds it. */
  folderAt(path: string | null): string {
    const entry = path && this.entry(path);
    if (!entry) return HOME;
    return isFolder(entry) ? path : parentOf(path);
  }

  /** What to select once `path` is gone. */
  neighbourOf(path: string): string {
    const siblings = this.state.listings.get(parentOf(path))?.entries.keys() ?? [];
    return successor([...siblings], path) ?? parentOf(path);
  }

  select(selected: string | null): void {
    this.update({ selected });
  }

  /** Opens the folders above `path` and selects it. */
  reveal(path: string): void {
    this.#expand(foldersAbove(path));
    this.select(path);
  }

  setExpanded(expanded: string[]): void {
    if (expanded.length > this.state.expanded.length) void this.#services.session.use();
    this.#services.storage.write("expanded", expanded);
    this.update({ expanded });
    this.#followOpenFolders();
  }

  setNaming(naming: Naming | null): void {
    if (naming && naming.action !== "rename") this.#expand([naming.path]);
    this.update({ naming });
  }

  followMove(source: string, destination: string): void {
    this.setExpanded(this.state.expanded.map((path) => afterMove(path, source, destination)));
    this.reveal(destination);
  }

  #expand(folders: string[]): void {
    const { expanded } = this.state;
    const closed = folders.filter((path) => path !== HOME && !expanded.includes(path));
    if (closed.length > 0) this.setExpanded([...expanded, ...closed]);
  }

  #isOpen(path: string): boolean {
    if (path === HOME) return true;
    const entry = this.entry(path);
    if (!entry || !isFolder(entry)) return false;
    return this.state.expanded.includes(path) && this.#isOpen(parentOf(path));
  }

  #followOpenFolders(): void {
    const open = new Set([HOME, ...this.state.expanded].filter((path) => this.#isOpen(path)));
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
