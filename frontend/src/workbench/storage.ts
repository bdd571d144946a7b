/**
 * What this browser remembers about one sandbox: tabs, open folders, sizes and drafts.
 * Storage can be full or switched off, so reads fall back and writes report failure.
 */
export class SandboxStorage {
  readonly #prefix: string;
  #cleared = false;

  constructor(sandboxId: string) {
    this.#prefix = `forkyard:sandbox:${sandboxId}:`;
  }

  read<Value>(key: string): Value | undefined {
    try {
      return JSON.parse(localStorage.getItem(this.#prefix + key) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  write(key: string, value: unknown): boolean {
    if (this.#cleared) return false;
    try {
      localStorage.setItem(this.#prefix + key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  remove(key: string): void {
    if (this.keys().includes(key)) localStorage.removeItem(this.#prefix + key);
  }

  keys(): string[] {
    try {
      return Object.keys(localStorage)
        .filter((key) => key.startsWith(this.#prefix))
        .map((key) => key.slice(this.#prefix.length));
    } catch {
      return [];
    }
  }

  copyTo(other: SandboxStorage): void {
    for (const key of this.keys()) other.write(key, this.read(key));
  }

  /** For good: closing a deleted sandbox's tabs must not store its layout again. */
  clear(): void {
    this.#cleared = true;
    for (const key of this.keys()) this.remove(key);
  }
}
