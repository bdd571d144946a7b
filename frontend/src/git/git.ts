import { api, body, hasCode } from "../api/client";
import { HOME, isWithin } from "../files/paths";
import type { FolderWatcher } from "../files/watcher";
import { isAttended, onAttention } from "../workbench/attention";
import { isTransient, NO_WAKE } from "../workbench/calls";
import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { type GitStatus, type Mark, marksOf } from "./marks";

interface GitState {
  /** Null until they have been looked for. */
  repositories: string[] | null;
  statuses: ReadonlyMap<string, GitStatus>;
  marks: ReadonlyMap<string, Mark>;
  /** The repository that the user picked. */
  picked: string | null;
  /** What is being done, such as "Pushing…". */
  busy: string | null;
  /** Why the repositories, or the one on show, cannot be read. */
  error: unknown;
  /** Goes up whenever a repository's index or HEAD may have changed. */
  version: number;
}

const MOST_FOLLOWED = 10;
const POLL_MS = 10_000;
const MIN_REST_MS = 500;

/** The repositories in the home and their status, kept fresh. */
export class Git extends Store<GitState> {
  readonly #session: Session;
  readonly #watcher: FolderWatcher;
  readonly #storage: SandboxStorage;
  readonly #watches = new Map<string, () => void>();
  #due: "nothing" | "statuses" | "everything" = "nothing";
  #reading = false;

  #writes = 0;

  constructor(session: Session, watcher: FolderWatcher, storage: SandboxStorage) {
    super({
      repositories: null,
      statuses: new Map(),
      marks: new Map(),
      picked: storage.read<string>("repository") ?? null,
      busy: null,
      error: null,
      version: 0,
    });
    this.#session = session;
    this.#watcher = watcher;
    this.#storage = storage;
    watcher.onAnyChange((folder, names) => {
      const isNew = !names || names.includes(".git") || folder === HOME;
      if (isNew || this.repositoryOf(folder)) this.refresh(isNew);
    });
    // No watch sees into a folder that is closed.
    setInterval(() => this.refresh(true), POLL_MS);
    onAttention(() => void this.#readWhileDue());
  }

  /** The folder of the repository that the panel shows. */
  get chosen(): string | undefined {
    const { repositories, picked } = this.state;
    const preferred = [picked, this.#session.state.sandbox?.folder];
    return preferred.find((repo) => repo && repositories?.includes(repo)) ?? repositories?.[0];
  }

  get status(): GitStatus | undefined {
    return this.state.statuses.get(this.chosen ?? "");
  }

  /** The innermost that holds `path`. */
  repositoryOf(path: string): string | undefined {
    return this.state.repositories?.findLast((repo) => isWithin(path, repo));
  }

  pick(picked: string): void {
    this.#storage.write("repository", picked);
    this.update({ picked, error: null });
    this.refresh();
  }

  setBusy(busy: string | null): void {
    this.update({ busy });
  }

  /** Takes the status that a change answered with. */
  accept(status: GitStatus): void {
    this.#writes++;
    const repositories = [...new Set(this.state.repositories).add(status.repo)].sort();
    this.update({ repositories, version: this.state.version + 1 });
    this.#show(new Map(this.state.statuses).set(status.repo, status));
  }

  refresh(lookForRepositories = false): void {
    if (this.#due !== "everything") this.#due = lookForRepositories ? "everything" : "statuses";
    void this.#readWhileDue();
  }

  get #mayRead(): boolean {
    return isAttended() && this.#session.live && this.#session.canEdit;
  }

  async #readWhileDue(): Promise<void> {
    if (this.#reading) return;
    this.#reading = true;
    while (this.#due !== "nothing" && this.#mayRead) {
      const everything = this.#due === "everything";
      const started = performance.now();
      this.#due = "nothing";
      await this.#read(everything).catch((error) => isTransient(error) || this.update({ error }));
      const rest = Math.max(MIN_REST_MS, 2 * (performance.now() - started));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    this.#reading = false;
  }

  async #read(everything: boolean): Promise<void> {
    const writes = this.#writes;
    const path = { sandbox_id: this.#session.id };
    let found = this.state.repositories;
    if (everything || !found) {
      const options = { params: { path }, headers: NO_WAKE };
      found = (await body(api.GET("/api/v1/sandboxes/{sandbox_id}/git/repositories", options)))
        .items;
    }
    const statuses = new Map<string, GitStatus>();
    const failures = new Map<string | undefined, unknown>();
    const repositories = new Set(found);
    // The one that was picked may have been made where the search does not look.
    const { picked } = this.state;
    for (const repo of new Set([...(picked ? [picked] : []), ...found.slice(0, MOST_FOLLOWED)])) {
      const options = { params: { path, query: { repo } }, headers: NO_WAKE };
      try {
        const status = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/git/status", options));
        const known = this.state.statuses.get(repo);
        const isSame = known && JSON.stringify(known) === JSON.stringify(status);
        if (status.repo !== repo) repositories.delete(repo);
        else statuses.set(repo, isSame ? known : status);
      } catch (error) {
        if (isTransient(error)) throw error;
        if (hasCode(error, "not_a_repository", "invalid_cwd")) repositories.delete(repo);
        else failures.set(repo, error);
      }
    }
    // What a change answered with meanwhile is newer.
    if (writes !== this.#writes) return this.refresh(everything);
    this.update({ repositories: [...new Set([...repositories, ...statuses.keys()])].sort() });
    this.update({ error: failures.get(this.chosen) ?? null });
    this.#show(statuses);
  }

  #show(statuses: Map<string, GitStatus>): void {
    const old = this.state.statuses;
    if (old.size === statuses.size && [...old].every(([repo, was]) => statuses.get(repo) === was))
      return;
    this.update({ statuses, marks: marksOf(statuses.values()) });
    const folders = new Set([...statuses.values()].map(({ git_dir }) => git_dir));
    for (const [folder, stop] of this.#watches) {
      if (!folders.has(folder) && this.#watches.delete(folder)) stop();
    }
    for (const folder of folders) {
      const onChange = () => {
        this.update({ version: this.state.version + 1 });
        this.refresh();
      };
      if (!this.#watches.has(folder))
        this.#watches.set(folder, this.#watcher.watch(folder, onChange));
    }
  }
}
