import { allItems, api, body, hasCode, messageOf, type Schemas } from "../api/client";
import type { Dock } from "../dock/dock";
import { baseName, HOME, parentOf } from "../files/paths";
import { isMicroVm } from "../runtimes/runtimes";
import { isTransient, NO_WAKE, RETRY_MS } from "../workbench/calls";
import type { Phase } from "../workbench/session";
import { Store } from "../workbench/store";
import type { TerminalServices } from "./connection";
import { type TerminalFacts, TerminalScreen } from "./screen";

interface TerminalsState {
  open: TerminalScreen[];
  /** The one last asked to come to the front. Each request is a new object. */
  shown: { id: string } | null;
  loading: boolean;
  /** Whether the sandbox has been asked for its terminals. */
  synced: boolean;
  /** Why the terminals could not be listed, or the first one opened. */
  error: string | null;
}

type Listed = Schemas["Terminal"];

const ROUTE = "/api/v1/sandboxes/{sandbox_id}/terminals";
const WITHOUT_PROCESSES: Phase[] = ["stopped", "archiving", "archived", "failed", "deleted"];
const SIGHUP_EXIT = 129;

export const wasHungUp = ({ state: { link } }: TerminalScreen) =>
  link.status === "exited" && link.exitCode === SIGHUP_EXIT;

/** The sandbox's terminals. They belong to the sandbox, outlive the page, and are shared. */
export class Terminals extends Store<TerminalsState> {
  readonly #services: TerminalServices;
  readonly #dock: Dock;
  readonly #options;
  /** Those whose tabs were closed: a service's, or one that a list on its way may still hold. */
  readonly #hidden = new Set<string>();

  constructor(services: TerminalServices, dock: Dock) {
    super({ open: [], shown: null, loading: false, synced: false, error: null });
    const { session } = services;
    this.#services = services;
    this.#dock = dock;
    this.#options = { params: { path: { sandbox_id: session.id } }, headers: NO_WAKE };
    session.onLiveChange((live) => live && void this.sync());
    session.subscribe(() => {
      if (WITHOUT_PROCESSES.includes(session.phase)) this.#replace(this.state.open);
    });
  }

  find(id: string): TerminalScreen | undefined {
    return this.state.open.find((screen) => screen.id === id);
  }

  /** Matches the tabs to the sandbox's terminals, and opens a shell if it has none. */
  async sync(): Promise<void> {
    const { session } = this.#services;
    if (this.state.loading || !session.live) return;
    this.update({ loading: true, error: null });
    try {
      const before = this.state.open.filter(({ exited }) => !exited);
      const found = await this.#list();
      const hasShell = found.some(({ service, run }) => !service && !run);
      // A restore or restart can be too quick for the page to see the stop that hung these up.
      const lost = [...before, ...(hasShell ? [] : this.state.open.filter(wasHungUp))];
      const groups = this.#groups;
      this.#replace(lost.filter(({ id }) => !found.some((each) => each.id === id)));
      for (let left = hasShell || !session.canEdit ? 0 : groups; left > 0; left--) {
        this.add(await this.#spawn());
      }
      this.#takeIn(found);
      this.update({ synced: true });
    } catch (error) {
      this.update({ error: messageOf(error) });
      if (isTransient(error)) window.setTimeout(() => void this.sync(), RETRY_MS);
    } finally {
      this.update({ loading: false });
    }
  }

  /** A checkpoint's terminals may have the ids of those on screen, but not their later output. */
  restored(): void {
    if (isMicroVm(this.#services.session.state.sandbox)) {
      this.#hidden.clear();
      this.#replace(this.state.open);
    }
    void this.sync();
  }

  /** Takes in what other people opened, renamed and closed, and where each shell now is. */
  async refresh(): Promise<void> {
    if (!this.state.synced || this.state.loading || !this.#services.session.live) return;
    // One that has been drawn has a socket, which tells how it ends.
    const unseen = this.state.open.filter(({ state, service }) => !state.opened && !service);
    const found = await this.#list();
    if (this.state.loading || !this.#services.session.live) return;
    this.#takeIn(found.filter(({ service }) => !service));
    const ended = unseen.filter(({ id }) => !found.some((each) => each.id === id));
    this.#replace(ended.filter(({ state }) => !state.opened));
  }

  async create(cwd?: string): Promise<TerminalScreen> {
    const screen = this.add(await this.#spawn(cwd));
    this.activate(screen);
    return screen;
  }

  /** Gives a terminal a tab. A new run, or a service that started again, takes over the old one. */
  add(terminal: TerminalFacts & { id: string }): TerminalScreen {
    const { id, service, run } = terminal;
    const known = this.find(id);
    if (known) return known;
    const { open } = this.state;
    const number = service || run ? 0 : Math.max(0, ...open.map((each) => each.number)) + 1;
    const screen: TerminalScreen = new TerminalScreen(this.#services, id, number, terminal, {
      resolve: (paths) => this.#resolve(screen, paths),
      open: this.#services.openFile,
    });
    screen.subscribe(() => {
      if (screen.state.link.status !== "gone") return;
      this.#replace([screen]);
      if (number > 0) void this.sync();
    });
    const earlier = open.filter((each) => (run ? each.run : service && each.service === service));
    this.#replace(earlier, screen);
    return screen;
  }

  /** Gives each running service a tab. One that has exited keeps a tab that shows its output. */
  followServices(services: Schemas["Service"][]): void {
    if (this.state.loading) return;
    for (const { name, terminal_id: id } of services) {
      if (id && !this.#hidden.has(id)) this.add({ id, service: name });
    }
    const ended = this.state.open.filter(({ id, service, state }) => {
      const now = services.find(({ name }) => name === service);
      const showsItsEnd = now?.state === "exited" && state.opened;
      return service && now?.terminal_id !== id && !showsItsEnd;
    });
    this.#replace(ended);
  }

  showService(id: string, name: string): void {
    this.#hidden.delete(id);
    this.activate(this.add({ id, service: name }));
  }

  activate(screen: TerminalScreen): void {
    this.update({ shown: { id: screen.id } });
  }

  async rename(screen: TerminalScreen, name: string | null): Promise<void> {
    const options = { ...this.#optionsFor(screen), body: { name } };
    screen.learn(await body(api.PATCH(`${ROUTE}/{terminal_id}`, options)));
  }

  /** Closes the terminal's tab, and ends its processes unless they are not this user's to end. */
  async close(screen: TerminalScreen): Promise<void> {
    if (!screen.service && !screen.exited && this.#services.session.canEdit) {
      await api.DELETE(`${ROUTE}/{terminal_id}`, this.#optionsFor(screen)).catch((error) => {
        if (!hasCode(error, "terminal_not_found")) throw error;
      });
    }
    this.#hidden.add(screen.id);
    this.#replace([screen]);
  }

  /** How many groups of the layout hold terminals. A fork or a restart fills each with a shell. */
  get #groups(): number {
    const tabs = this.#dock.state.tabs.filter(({ kind }) => kind.area === "terminal");
    return Math.max(1, new Set(tabs.map((tab) => this.#dock.groupOf(tab))).size);
  }

  #optionsFor({ id }: TerminalScreen) {
    const path = { sandbox_id: this.#services.session.id, terminal_id: id };
    return { ...this.#options, params: { path } };
  }

  #list(): Promise<Listed[]> {
    return allItems(() => api.GET(ROUTE, this.#options));
  }

  #spawn(cwd = this.#services.session.state.sandbox?.folder): Promise<Listed> {
    const create = (cwd?: string) => body(api.POST(ROUTE, { ...this.#options, body: { cwd } }));
    // With the project's folder deleted, a shell is all the more needed.
    return create(cwd).catch((error) => {
      if (!hasCode(error, "invalid_cwd")) throw error;
      return create();
    });
  }

  #takeIn(found: Listed[]): void {
    for (const terminal of found) {
      if (!this.#hidden.has(terminal.id)) this.add(terminal).learn(terminal);
    }
  }

  async #resolve(screen: TerminalScreen, paths: string[]): Promise<(string | undefined)[]> {
    const { session, files } = this.#services;
    if (!session.live) return [];
    await this.refresh();
    const check = async (mentioned: string) => {
      const full = mentioned
        .replace(/^~(?=\/)/, HOME)
        .replace(/^(?!\/)/, () => `${screen.cwd ?? HOME}/`);
      const path = withoutDots(full);
      const found = await files.names(parentOf(path), [baseName(path)]);
      return found.files.length > 0 ? path : undefined;
    };
    return Promise.all(paths.map((path) => check(path).catch(() => undefined)));
  }

  /** In one step, so that the tab of one that leaves is there for the one that comes. */
  #replace(leaving: TerminalScreen[], coming?: TerminalScreen): void {
    const gone = this.state.open.filter((screen) => leaving.includes(screen));
    if (gone.length === 0 && !coming) return;
    const kept = this.state.open.filter((screen) => !gone.includes(screen));
    this.update(coming ? { open: [...kept, coming], error: null } : { open: kept });
    for (const screen of gone) {
      if (screen.run && coming) this.#hidden.add(screen.id);
      screen.dispose();
    }
  }
}

function withoutDots(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}
