import { ApiError, api, body, hasCode } from "../api/client";
import type { Fork } from "./fork";
import type { Desktop } from "./live/desktop";
import type { Machine } from "./machine";
import { part, until } from "./page";
import { PreviewFrame } from "./preview";
import { INTERRUPTED, type Run, type Runner } from "./runner";
import { settings } from "./settings";

const FIRST_LOOK_MS = 100;
const SLOWEST_LOOK_MS = 1000;

/** The pane beside the code, which shows a preview or the desktop. */
export class Stage {
  readonly #machine: Machine;
  readonly #runner: Runner;
  readonly #element = part("stage");
  #preview: PreviewFrame | null = null;
  #desktop: Desktop | null = null;

  constructor(machine: Machine, runner: Runner) {
    this.#machine = machine;
    this.#runner = runner;
  }

  async preview(file: string | null, { stopped, emit }: Run): Promise<number> {
    this.clear();
    this.#wait(stopped, settings.port ? `Waiting for port ${settings.port}…` : "Starting…");
    try {
      await this.#runner.closed;
      const [fork, isServed] = await this.#machine.use(
        async (fork) => [fork, await servesItself(fork)] as const,
      );
      if (!fork.grant.preview_origin)
        throw new ApiError(0, "previews_unavailable", "This server is not set up for previews.");
      if (stopped.aborted) return INTERRUPTED;
      if (isServed) return (await this.#frame(fork, stopped)) ? 0 : INTERRUPTED;
      const exited = new AbortController();
      // If the fork is gone, the run says so.
      this.#frame(fork, AbortSignal.any([stopped, exited.signal])).catch(() => {});
      const run = { stopped, emit, mayFocus: () => false };
      const code = await this.#runner.project(file, run).finally(() => exited.abort());
      if (stopped.aborted) return code;
      if (!this.#preview) {
        const port = settings.port ? `port ${settings.port}` : "a port";
        throw new ApiError(0, "nothing_listens", `The program ended before it opened ${port}.`);
      }
      this.clear();
      return code;
    } catch (error) {
      if (!stopped.aborted) this.clear();
      throw error;
    }
  }

  async desktop(file: string | null, run: Run): Promise<number> {
    if (!this.#desktop) {
      this.#wait(run.stopped, "Starting the desktop…");
      try {
        const forking = this.#machine.use((fork) => fork.check().then(() => fork));
        const [fork, { Desktop }] = await Promise.all([forking, import("./live/desktop")]);
        if (run.stopped.aborted) return INTERRUPTED;
        this.#desktop = new Desktop(fork, this.#element);
        fork.onEnd(() => this.clear());
        await this.#desktop.shown();
        this.#element.querySelector("p")?.remove();
      } catch (error) {
        if (!run.stopped.aborted) this.clear();
        throw error;
      }
    }
    if (run.stopped.aborted || !(settings.command || file)) return 0;
    return this.#runner.project(file, { ...run, mayFocus: () => false }).catch((error) => {
      if (hasCode(error, "nothing_to_run")) return 0;
      throw error;
    });
  }

  reload(): void {
    this.#preview?.load();
  }

  clear(): void {
    this.#preview?.close();
    this.#desktop?.close();
    this.#preview = this.#desktop = null;
    this.#element.replaceChildren();
  }

  #wait(stopped: AbortSignal, textContent: string): void {
    const note = Object.assign(document.createElement("p"), { textContent, role: "status" });
    this.#element.replaceChildren(note);
    stopped.addEventListener("abort", () => this.#desktop || this.clear());
  }

  /** Shows the port once it is open. Resolves to false if `over` comes first. */
  async #frame(fork: Fork, over: AbortSignal): Promise<boolean> {
    for (let pause = FIRST_LOOK_MS; !over.aborted; pause = Math.min(pause * 1.2, SLOWEST_LOOK_MS)) {
      const port = await openPort(fork);
      if (port && !over.aborted) {
        const origin = fork.grant.preview_origin?.replace("{port}", String(port));
        this.#preview = new PreviewFrame(this.#element, origin + settings.path);
        fork.onEnd(() => this.clear());
        return true;
      }
      await until(over, pause);
    }
    return false;
  }
}

async function openPort(fork: Fork): Promise<number | undefined> {
  const call = api.GET("/api/v1/sandboxes/{sandbox_id}/ports", { params: fork.params });
  const { items } = await fork.watch(body(call));
  return items.find(({ port }) => port === (settings.port ?? port))?.port;
}

/** Whether something listens, or soon will: a template's services start with each fork. */
async function servesItself(fork: Fork): Promise<boolean> {
  if (await openPort(fork)) return true;
  if (settings.command) return false;
  const call = api.GET("/api/v1/sandboxes/{sandbox_id}/terminals", { params: fork.params });
  return (await fork.watch(body(call))).items.some(({ service }) => service);
}
