import { ApiError, hasCode, reader } from "../api/client";
import { ENDED, Fork } from "./fork";
import { relative } from "./settings";

/** The reader's fork, made when it is first needed, and the edits that outlive it. */
export class Machine {
  /** Called for each new fork. */
  onFork: (fork: Fork) => void = () => {};
  /** By absolute path. */
  readonly #edits = new Map<string, string>();
  /** The paths whose edits the present fork lacks. */
  #unsaved = new Set<string>();
  #fork: Fork | null = null;
  #starting: Promise<Fork> | null = null;
  #saving: Promise<unknown> = Promise.resolve();
  #leaving: Promise<unknown> = Promise.resolve();
  #resets = 0;

  constructor() {
    addEventListener("pagehide", () => void this.#fork?.end());
  }

  get live(): Fork | null {
    return this.#fork?.ended ? null : this.#fork;
  }

  get hasEdits(): boolean {
    return this.#edits.size > 0;
  }

  get isSaved(): boolean {
    return this.#unsaved.size === 0;
  }

  /** Does `work` in a fork that has every edit. If that one turns out to be gone, in a new one. */
  async use<Result>(work: (fork: Fork) => Promise<Result>): Promise<Result> {
    const resets = this.#resets;
    const attempt = async () => {
      const fork = this.live ?? (await this.#start());
      await this.save();
      return work(fork);
    };
    return attempt().catch((error) => {
      if (!hasCode(error, ENDED) || resets !== this.#resets) throw error;
      return attempt();
    });
  }

  edited(path: string): string | undefined {
    return this.#edits.get(path);
  }

  edit(path: string, text: string): void {
    this.#edits.set(path, text);
    this.#unsaved.add(path);
  }

  /** Notes an edit that the present fork has already, for the sake of the next. */
  keep(path: string, text: string): void {
    this.#edits.set(path, text);
  }

  /** The file as the fork has it now, which a program may have changed since an edit. */
  async read(fork: Fork, path: string): Promise<string> {
    const before = this.#edits.get(path);
    const text = await fork.read(path);
    const edit = this.#edits.get(path);
    if (edit === undefined) return text;
    if (edit !== before || this.#unsaved.has(path)) return edit;
    this.#edits.set(path, text);
    return text;
  }

  /** Unlike an edit, it is kept only if it succeeds. */
  async write(path: string, text: string): Promise<void> {
    await this.use((fork) => fork.watch(fork.files.write(path, text, {})));
    this.keep(path, text);
  }

  /** Starts no fork. */
  save(): Promise<void> {
    const saved = this.#saving.then(() => this.#writeEdits());
    this.#saving = saved.catch(() => {});
    return saved;
  }

  async reset(): Promise<void> {
    this.#resets++;
    const starting = this.#starting?.catch(() => {});
    this.#starting = null;
    // The next fork waits for this, or the two could be one too many for a limit.
    this.#leaving = Promise.all([this.#fork?.end(), starting]);
    this.#edits.clear();
    this.#unsaved.clear();
    await this.#leaving;
  }

  #start(): Promise<Fork> {
    if (this.#starting) return this.#starting;
    const starting = this.#leaving.then(Fork.start).then(async (fork) => {
      if (this.#starting !== starting) {
        await fork.end();
        throw fork.signal.reason;
      }
      reader.token = fork.grant.token;
      this.#fork = fork;
      this.#unsaved = new Set(this.#edits.keys());
      this.onFork(fork);
      return fork;
    });
    const done = () => {
      if (this.#starting === starting) this.#starting = null;
    };
    starting.then(done, done);
    this.#starting = starting;
    return starting;
  }

  async #writeEdits(): Promise<void> {
    const fork = this.live;
    if (!fork) return;
    for (const path of [...this.#unsaved]) {
      const text = this.#edits.get(path) ?? "";
      await fork.watch(fork.files.write(path, text, {})).catch((error: ApiError) => {
        const detail = `Could not save ${relative(path)}. ${error.message}`;
        throw new ApiError(error.status, error.code, detail);
      });
      if (fork === this.live && this.#edits.get(path) === text) this.#unsaved.delete(path);
    }
  }
}
