import { allItems, api, body, hasCode, messageOf, type Schemas } from "../api/client";
import type { Dock } from "../dock/dock";
import { isTransient, NO_WAKE, RETRY_MS } from "../workbench/calls";
import { currentArea, focusArea } from "../workbench/focus";
import type { Phase } from "../workbench/session";
import { Store } from "../workbench/store";
import type { TerminalServices } from "./connection";
import { TerminalScreen } from "./screen";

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

const ROUTE = "/api/v1/sandboxes/{sandbox_id}/terminals";
const WITHOUT_PROCESSES: Phase[] = ["stopped", "archiving", "archived", "failed", "deleted"];
const SIGHUP_EXIT = 129;

const wasHungUp = ({ state: { link } }: TerminalScreen) =>
  link.status === "exited" && link.exitCode === SIGHUP_EXIT;

/** The sandbox's terminals, in tab order. They belong to the sandbox and outlive the page. */
export class Terminals extends Store<TerminalsState> {
  readonly #services: TerminalServices;
  readonly #dock: Dock;
  readonly #options;
  /** The terminals of services whose tabs were closed. */
  readonly #hidden = new Set<string>();

  constructor(services: TerminalServices, dock: Dock) {
    super({ open: [], shown: null, loading: false, synced: false, error: null });
    const { session } = services;
    this.#services = services;
    this.#dock = dock;
    this.#options = { params: { path: { sandbox_id: session.id } }, headers: NO_WAKE };
    session.onLiveChange((live) => live && void this.sync());
    session.subscribe(() => {
      if (!WITHOUT_PROCESSES.includes(session.phase) || this.state.open.length === 0) return;
      // The keyboard stays in the panel, where a key can wake the sandbox.
      if (currentArea() === "terminal") focusArea("terminal");
      for (const screen of this.state.open) this.#remove(screen);
    });
  }

  /** Matches the tabs to the sandbox's terminals, and opens a shell if it has none. */
  async sync(): Promise<void> {
    if (this.state.loading || !this.#services.session.live) return;
    this.update({ loading: true, error: null });
    try {
      const before = this.state.open.filter(({ state }) => state.link.status !== "exited");
      const found = await allItems(() => api.GET(ROUTE, this.#options));
      const ids = found.map(({ id }) => id);
      const shells = found.filter(({ service }) => !service).map(({ id }) => id);
      // A restore or restart can be too quick for the page to see the stop that hung these up.
      const lost = [...before, ...(shells.length === 0 ? this.state.open.filter(wasHungUp) : [])];
      for (const screen of lost) if (!ids.includes(screen.id)) this.#remove(screen);
      if (shells.length === 0 && this.#services.session.canEdit) {
        for (let left = this.#groups; left > 0; left--) shells.push(await this.#spawn());
      }
      for (const id of shells) this.#add(id);
      for (const { id, service } of found) {
        if (service && !this.#hidden.has(id)) this.#add(id, service);
      }
      this.update({ synced: true });
    } catch (error) {
      this.update({ error: messageOf(error) });
      if (isTransient(error)) window.setTimeout(() => void this.sync(), RETRY_MS);
    } finally {
      this.update({ loading: false });
    }
  }

  find(id: string): TerminalScreen | undefined {
    return this.state.open.find((screen) => screen.id === id);
  }

  async create(cwd?: string): Promise<TerminalScreen> {
    const screen = this.#add(await this.#spawn(cwd));
    this.activate(screen);
    return screen;
  }

  /** How many groups of the layout hold terminals. A fork or a restart fills each with a shell. */
  get #groups(): number {
    const tabs = this.#dock.state.tabs.filter(({ kind }) => kind.area === "terminal");
    return Math.max(1, new Set(tabs.map((tab) => this.#dock.groupOf(tab))).size);
  }

  /** Gives each running service a tab. One that has exited keeps a tab that shows its output. */
  followServices(services: Schemas["Service"][]): void {
    if (this.state.loading) return;
    const { open } = this.state;
    const ids = services.map(({ terminal_id }) => terminal_id);
    if (open.some(({ id, service }) => service && !ids.includes(id)))
      this.update({ loading: true });
    for (const screen of open.filter(({ service }) => service)) {
      const now = services.find(({ name }) => name === screen.service);
      const showsItsEnd = now?.state === "exited" && screen.state.opened;
      if (now?.terminal_id !== screen.id && !showsItsEnd) this.#remove(screen);
    }
    for (const { name, terminal_id: id } of services) {
      if (id && !this.#hidden.has(id)) this.#add(id, name);
    }
    // A service that started again takes over the tab that it had.
    this.update({ loading: false });
  }

  showService(id: string, name: string): void {
    this.#hidden.delete(id);
    this.activate(this.#add(id, name));
  }

  activate(screen: TerminalScreen): void {
    this.update({ shown: { id: screen.id } });
  }

  /** Closes the terminal's tab, and ends its processes unless they are a service's. */
  async close(screen: TerminalScreen): Promise<void> {
    if (screen.service) {
      this.#hidden.add(screen.id);
    } else if (screen.state.link.status !== "exited") {
      const path = { sandbox_id: this.#services.session.id, terminal_id: screen.id };
      const options = { ...this.#options, params: { path } };
      await api.DELETE(`${ROUTE}/{terminal_id}`, options).catch((error) => {
        if (!hasCode(error, "terminal_not_found")) throw error;
      });
    }
    this.#remove(screen);
  }

  async #spawn(cwd?: string): Promise<string> {
    const { id } = await body(api.POST(ROUTE, { ...this.#options, body: { cwd } }));
    return id;
  }

  #add(id: string, service?: string): TerminalScreen {
    const { open } = this.state;
    const known = open.find((screen) => screen.id === id);
    if (known) return known;
    const number =
      Math.max(0, ...open.map(({ label }) => (typeof label === "number" ? label : 0))) + 1;
    const screen = new TerminalScreen(this.#services, id, service ?? number);
    screen.subscribe(() => {
      if (screen.state.link.status !== "gone") return;
      this.#remove(screen);
      if (!service) void this.sync();
    });
    this.update({ open: [...open, screen], error: null });
    return screen;
  }

  #remove(screen: TerminalScreen): void {
    const { open } = this.state;
    if (!open.includes(screen)) return;
    this.update({ open: open.filter((other) => other !== screen) });
    screen.dispose();
  }
}
