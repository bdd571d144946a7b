import type { SandboxStorage } from "../workbench/storage";
import type { Format } from "./fileState";

/** A draft's key names the page that wrote it, so that two tabs never overwrite each other's. */
const TEXT_KEY = /^draft(?:-\w+)?:(.*)$/s;
const CELLS_PREFIX = "cell-drafts:";

/** How a draft came to differ from its file. `Journal` reads and writes it. */
export interface History {
  steps?: { changes: unknown; own: boolean; sentAs: number | null }[];
  ancestors?: string[];
}

export interface Draft extends History {
  lines: string[];
  format: { encoding?: string; bom: boolean; lineEnd: Format["line_end"] };
  /** When the page last heard from the file, by the server's clock. */
  inStepAt?: number;
}

/** Text that has not reached the sandbox's disk yet, kept in the browser until it has. */
export class Drafts {
  readonly #storage: SandboxStorage;
  readonly #page = Math.random().toString(36).slice(2);

  constructor(storage: SandboxStorage) {
    this.#storage = storage;
    // Held for as long as the page lives, which tells other tabs to leave its drafts alone.
    void navigator.locks?.request(lockOf(this.#keyOf("")), () => new Promise(() => {}));
  }

  paths(): string[] {
    return [...new Set(this.#storage.keys().flatMap((key) => TEXT_KEY.exec(key)?.[1] ?? []))];
  }

  notebookPaths(): string[] {
    const keys = this.#storage.keys().filter((key) => key.startsWith(CELLS_PREFIX));
    return keys.map((key) => key.slice(CELLS_PREFIX.length));
  }

  /** Offers `take` the drafts of `path` that closed pages left. One that it accepts is removed. */
  async adopt(path: string, take: (draft: Draft) => boolean): Promise<void> {
    const isOthers = (key: string) => TEXT_KEY.exec(key)?.[1] === path && key !== this.#keyOf(path);
    for (const key of this.#storage.keys().filter(isOthers)) {
      const offer = (isLeft: unknown) => {
        const draft = isLeft ? this.#storage.read<Draft>(key) : undefined;
        if (!draft || !take(draft)) return;
        this.#storage.remove(key);
        this.write(path, draft);
      };
      if (!navigator.locks) offer(true);
      else if (await isHeld(lockOf(key))) continue;
      else await navigator.locks.request(key, offer);
    }
  }

  /** Returns false if the browser has no room for it. */
  write(path: string, draft: Draft): boolean {
    return this.#storage.write(this.#keyOf(path), draft);
  }

  remove(path: string): void {
    this.#storage.remove(this.#keyOf(path));
  }

  readCells<Cell>(path: string): Cell[] {
    return this.#storage.read<Cell[]>(CELLS_PREFIX + path) ?? [];
  }

  /** A notebook's draft is the cells that have unsent text. Returns false if there is no room. */
  writeCells(path: string, cells: object[]): boolean {
    if (cells.length > 0) return this.#storage.write(CELLS_PREFIX + path, cells);
    this.#storage.remove(CELLS_PREFIX + path);
    return true;
  }

  #keyOf(path: string): string {
    return `draft-${this.#page}:${path}`;
  }
}

/** With the page's address in it, because a fork starts with copies of its parent's drafts. */
function lockOf(key: string): string {
  return `${location.pathname} ${key.slice(0, key.indexOf(":"))}`;
}

async function isHeld(lock: string): Promise<boolean> {
  const { held = [] } = await navigator.locks.query();
  return held.some(({ name }) => name === lock);
}
