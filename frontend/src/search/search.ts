import { api, body, type Schemas } from "../api/client";
import { join } from "../files/paths";
import { isAttended } from "../workbench/attention";
import { NO_WAKE } from "../workbench/calls";
import type { Model } from "../workbench/model";
import { Store } from "../workbench/store";

export interface Query {
  query: string;
  case: boolean;
  word: boolean;
  regex: boolean;
  replacing: boolean;
  replacement: string;
  include: string;
  exclude: string;
  /** Whether to search what .gitignore leaves out too. */
  ignored: boolean;
}

export type Found = Schemas["FileMatches"];
export type Pattern = Pick<Schemas["Search"], "query" | "case" | "word" | "regex" | "replacement">;

interface SearchState {
  fields: Query;
  /** With the pattern that gave it, which the fields may have moved on from. */
  result: (Schemas["SearchResult"] & { pattern: Pattern }) | null;
  error: unknown;
  searching: boolean;
  /** The ids of the rows that the user took out of the results. */
  dismissed: ReadonlySet<string>;
}

export const MAX_MATCHES = 5000;
const PAUSE_MS = 250;
const BLANK: Query = {
  query: "",
  case: false,
  word: false,
  regex: false,
  replacing: false,
  replacement: "",
  include: "",
  exclude: "",
  ignored: false,
};

const searches = new WeakMap<Model, Search>();

/** Made at first use, so that none of this is in the page's first load. */
export function searchOf(model: Model): Search {
  const search = searches.get(model) ?? new Search(model);
  searches.set(model, search);
  return search;
}

export function matchId({ path, etag }: Found, index: number): string {
  return `${path}\0${etag}\0${index}`;
}

/** Splits at the commas that are not between braces. */
function globsOf(text: string): string[] {
  return (text.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((glob) => glob.trim()).filter(Boolean);
}

export class Search extends Store<SearchState> {
  readonly #model: Model;
  #timer?: number;
  #running?: AbortController;

  constructor(model: Model) {
    const fields = { ...BLANK, ...model.storage.read<Query>("search") };
    super({ fields, result: null, error: null, searching: false, dismissed: new Set() });
    this.#model = model;
    if (fields.query) this.#runSoon();
    model.watcher.onAnyChange((folder, names) => {
      const changed = new Set(names?.map((name) => join(folder, name)));
      const isStale = this.state.result?.items.some(({ path }) => changed.has(path));
      const { view, open } = model.side.state;
      if (isStale && open && view === "Search" && isAttended() && !this.state.searching) {
        this.#runSoon({ byUser: false });
      }
    });
  }

  set(changes: Partial<Query>): void {
    const keys = Object.keys(changes);
    const fields = { ...this.state.fields, ...changes };
    if (keys.length === 0) return;
    this.#model.storage.write("search", fields);
    const findsTheSame = keys.every((key) => key.startsWith("replac"));
    this.update(findsTheSame ? { fields } : { fields, dismissed: new Set() });
    this.#runSoon();
  }

  /** Files may have changed while the panel was out of sight. */
  freshen(): void {
    if (this.state.result && !this.state.searching && this.#model.session.live) void this.run();
  }

  dismiss(id: string): void {
    this.update({ dismissed: new Set(this.state.dismissed).add(id) });
  }

  /** The indexes of a file's matches that are on show. */
  kept(file: Found): number[] {
    const { dismissed } = this.state;
    if (dismissed.has(file.path)) return [];
    return [...file.matches.keys()].filter((index) => !dismissed.has(matchId(file, index)));
  }

  async run({ byUser = true } = {}): Promise<void> {
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    const { session, documents, explorer } = this.#model;
    const { replacing, replacement, include, exclude, ignored, ...options } = this.state.fields;
    if (!options.query) return this.update({ result: null, error: null, searching: false });
    const pattern = { ...options, replacement: replacing && session.canEdit ? replacement : null };
    const scope = { include: globsOf(include), exclude: globsOf(exclude), ignored };
    this.update({ searching: true });
    try {
      if (byUser) await session.use();
      if (byUser) await documents.pendingSaves();
      const found = await body(
        api.POST("/api/v1/sandboxes/{sandbox_id}/search", {
          params: { path: { sandbox_id: session.id } },
          body: { ...pattern, ...scope, path: explorer.state.root, limit: MAX_MATCHES },
          headers: NO_WAKE,
          signal,
        }),
      );
      if (!signal.aborted)
        this.update({ result: { ...found, pattern }, error: null, searching: false });
    } catch (error) {
      if (!signal.aborted) this.update({ result: null, error, searching: false });
    }
  }

  #runSoon(options?: { byUser: boolean }): void {
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.update({ searching: true });
    this.#timer = window.setTimeout(() => this.run(options), PAUSE_MS);
  }
}
