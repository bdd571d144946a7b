import { Text } from "@codemirror/state";
import type { SandboxStorage } from "../workbench/storage";
import type { TextFile, TextFormat } from "./encoding";

const PREFIX = "draft:";
const CELLS_PREFIX = "cell-drafts:";

export interface Draft extends TextFile {
  /** Fingerprints of the versions that this text may replace without losing anything. */
  ancestors: string[];
  /** When the file was last read or saved, by the server's clock. */
  inStepAt: number;
}

interface StoredDraft {
  lines: string[];
  format: TextFormat;
  ancestors: string[];
  inStepAt?: number;
}

/** Text that has not reached the sandbox yet, kept in the browser until it has. */
export class Drafts {
  readonly #storage: SandboxStorage;

  constructor(storage: SandboxStorage) {
    this.#storage = storage;
  }

  paths(): string[] {
    return this.#pathsUnder(PREFIX);
  }

  notebookPaths(): string[] {
    return this.#pathsUnder(CELLS_PREFIX);
  }

  read(path: string): Draft | undefined {
    const stored = this.#storage.read<StoredDraft>(PREFIX + path);
    if (!stored) return undefined;
    const { lines, format, ancestors, inStepAt = 0 } = stored;
    return { text: Text.of(lines), format, ancestors, inStepAt };
  }

  /** Returns false if the browser has no room for it. */
  write(path: string, { text, ...rest }: Draft): boolean {
    const stored: StoredDraft = { lines: text.toJSON(), ...rest };
    return this.#storage.write(PREFIX + path, stored);
  }

  remove(path: string): void {
    this.#storage.remove(PREFIX + path);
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

  #pathsUnder(prefix: string): string[] {
    const keys = this.#storage.keys().filter((key) => key.startsWith(prefix));
    return keys.map((key) => key.slice(prefix.length));
  }
}
