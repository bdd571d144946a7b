import { Store } from "../workbench/store";

/** A spot in a file. Lines and columns count from 1. */
export interface Place {
  path: string;
  line: number;
  column: number;
  text: string;
}

export interface Problem extends Place {
  severity: "error" | "warning" | "info";
}

export interface ServerStatus {
  name: string;
  phase: "starting" | "ready" | "missing" | "failed";
  /** The command that installs it, or why it failed. */
  detail: string;
  restart(): void;
}

interface LanguagesState {
  /** By path, as is `servers`. */
  problems: ReadonlyMap<string, Problem[]>;
  servers: ReadonlyMap<string, ServerStatus>;
  references: { name: string; places: Place[] } | null;
}

/** What language servers have said, for the panels. The servers' client loads with the first file. */
class Languages extends Store<LanguagesState> {
  /** The files of a kind for which no server is known. */
  readonly unserved = new Set<string>();

  constructor() {
    super({ problems: new Map(), servers: new Map(), references: null });
  }

  setProblems(path: string, found: Problem[]): void {
    this.update({ problems: withEntry(this.state.problems, path, found.length ? found : null) });
  }

  setServer(path: string, status: ServerStatus | null): void {
    this.update({ servers: withEntry(this.state.servers, path, status) });
  }

  setReferences(references: LanguagesState["references"]): void {
    this.update({ references });
  }
}

export const languages = new Languages();

function withEntry<T>(map: ReadonlyMap<string, T>, key: string, value: T | null) {
  if ((map.get(key) ?? null) === value) return map;
  const changed = new Map(map);
  if (value) changed.set(key, value);
  else changed.delete(key);
  return changed;
}
