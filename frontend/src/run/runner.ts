import { api, body, type Schemas } from "../api/client";
import type { Documents } from "../editor/documents";
import { HOME } from "../files/paths";
import { mayBeASite } from "../ports/offers";
import type { Ports } from "../ports/ports";
import type { Preview } from "../preview/preview";
import type { TerminalScreen } from "../terminal/screen";
import type { Terminals } from "../terminal/terminals";
import { NO_WAKE } from "../workbench/calls";
import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";

export type Runnable = Schemas["Runnable"];
export type RunChoices = Schemas["RunChoices"];

interface Services {
  session: Session;
  storage: SandboxStorage;
  documents: Documents;
  terminals: Terminals;
  ports: Ports;
  preview: Preview;
}

interface RunnerState {
  /** Null until the sandbox has been asked. */
  choices: RunChoices | null;
  /** The name that the user last picked from the menu. */
  picked: string | null;
  /** The Run terminal, while its program runs. */
  running: TerminalScreen | null;
  /** The name of what the Run terminal shows, whether or not it has ended. */
  shown: string | null;
  busy: boolean;
}

const ROUTE = "/api/v1/sandboxes/{sandbox_id}/run";
const EAGER_POLL_MS = 400;
const EAGER_POLLS = 25;

/** What the Run button would run, and what it is running. */
export class Runner extends Store<RunnerState> {
  readonly #services: Services;
  readonly #options;
  #reads = 0;
  /** The run that was started here, and whose port has yet to open. */
  #awaited: { screen: TerminalScreen; wanted: number | null; before: Set<number> } | null = null;

  constructor(services: Services) {
    const { session, storage, terminals, ports } = services;
    const picked = storage.read<string>("run") ?? null;
    super({ choices: null, picked, running: null, shown: null, busy: false });
    this.#services = services;
    this.#options = { params: { path: { sandbox_id: session.id } }, headers: NO_WAKE };
    const watched = new WeakSet<TerminalScreen>();
    const follow = () => {
      const screen = terminals.state.open.find(({ run }) => run);
      if (screen && !watched.has(screen)) screen.subscribe(follow);
      if (screen) watched.add(screen);
      this.update({
        running: screen && !screen.exited ? screen : null,
        shown: screen?.run ?? null,
      });
    };
    terminals.subscribe(follow);
    ports.subscribe(() => this.#previewNewPort());
  }

  /** What a press of Run starts. */
  get next(): Runnable | undefined {
    const { choices, picked, shown } = this.state;
    const items = choices?.items ?? [];
    const byName = items.find(({ name }) => name === picked);
    const file = items.find(({ kind }) => picked === "" && kind === "file");
    // Opening the file that a failed test names must not turn Run into running that file.
    const test = items.find(({ kind, name }) => kind === "test" && name === shown);
    return byName ?? file ?? test ?? items[0];
  }

  async reload(): Promise<RunChoices> {
    const read = ++this.#reads;
    const params = { ...this.#options.params, query: { file: this.#file } };
    const choices = await body(api.GET(ROUTE, { ...this.#options, params }));
    if (read === this.#reads) this.update({ choices });
    return choices;
  }

  /** Picking a file means whichever file is in front, from then on. */
  pick(runnable: Runnable | null): void {
    const picked = runnable && (runnable.kind === "file" ? "" : runnable.name);
    this.#services.storage.write("run", picked);
    this.update({ picked });
  }

  async whileBusy(work: () => Promise<unknown>): Promise<void> {
    if (this.state.busy) return;
    this.update({ busy: true });
    await work().finally(() => this.update({ busy: false }));
  }

  /** Shows the service that already runs this, if one does. A second copy would want its port. */
  showService({ command, cwd }: Runnable): string | undefined {
    const { terminals, ports, preview } = this.#services;
    const service = ports.state.services.find(
      (each) => each.state === "running" && each.command === command && (each.cwd ?? HOME) === cwd,
    );
    if (service?.terminal_id) terminals.showService(service.terminal_id, service.name);
    if (service?.port) preview.open({ port: service.port, path: "/" });
    return service?.name;
  }

  async start({ name, port }: Runnable): Promise<void> {
    const { terminals, ports } = this.#services;
    const file = this.#file;
    if (this.state.running) await this.stop();
    await ports.reload();
    const before = new Set(ports.state.listening?.map((each) => each.port));
    const like = terminals.state.open.filter(({ state }) => state.opened);
    const size = (like.find(({ run }) => run) ?? like[0])?.size;
    const options = { ...this.#options, body: { name, file, ...size } };
    const screen = terminals.add(await body(api.POST(ROUTE, options)));
    terminals.activate(screen);
    this.#awaited = { screen, wanted: port, before };
    void this.#pollEagerly(screen);
  }

  async stop(): Promise<void> {
    await api.DELETE(ROUTE, this.#options);
    await this.#services.terminals.refresh();
  }

  async configure(commands: Schemas["RunEntry"][]): Promise<void> {
    await api.PUT(`${ROUTE}/settings`, { ...this.#options, body: { commands } });
    this.pick(null);
    await this.reload();
  }

  get #file(): string | undefined {
    return this.#services.documents.state.active?.state.path;
  }

  async #pollEagerly(screen: TerminalScreen): Promise<void> {
    for (let left = EAGER_POLLS; left > 0 && this.#awaited?.screen === screen; left--) {
      await new Promise((resolve) => setTimeout(resolve, EAGER_POLL_MS));
      await this.#services.ports.reload();
    }
  }

  #previewNewPort(): void {
    const { ports, preview } = this.#services;
    if (this.#awaited?.screen !== this.state.running) this.#awaited = null;
    if (!this.#awaited) return;
    const { wanted, before } = this.#awaited;
    const opened = ports.state.listening?.find(
      (each) => !before.has(each.port) && (wanted ? each.port === wanted : mayBeASite(each)),
    );
    if (!opened) return;
    this.#awaited = null;
    const { address } = preview.state;
    preview.open(address?.port === opened.port ? address : { port: opened.port, path: "/" });
  }
}
