import { ApiError, api, body, hasCode } from "../api/client";
import type { Fork } from "./fork";
import type { Output } from "./host/channel";
import type { Screen } from "./live/terminal";
import type { Machine } from "./machine";
import { part, until } from "./page";
import { absolute, settings } from "./settings";

export const INTERRUPTED = 130;
/** Near enough to start a program before the terminal has loaded. */
const CELL = { width: 8.4, height: 17 };

export interface Run {
  /** Aborts at Stop, at Reset and at the next Run. */
  stopped: AbortSignal;
  emit(output: Output): void;
  mayFocus(): boolean;
}

/** Runs one thing at a time, in the pane that holds the terminal. */
export class Runner {
  readonly #machine: Machine;
  readonly #save: () => Promise<void>;
  #screen: Screen | undefined;
  /** Resolves when the last run's programs have ended, and so have let go of their ports. */
  closed: Promise<unknown> = Promise.resolve();

  constructor(machine: Machine, save: () => Promise<void>) {
    this.#machine = machine;
    this.#save = save;
  }

  /** The embed's command, or else the guess for `file`. Resolves to the exit code. */
  project(file: string | null, run: Run): Promise<number> {
    if (settings.command) return this.#command(announced(settings.command), run);
    return this.#start(run, ({ params }) => {
      const fields = { ...size(), file: file && absolute(file) };
      return body(api.POST("/api/v1/sandboxes/{sandbox_id}/run", { params, body: fields }));
    });
  }

  /** A shell, after the embed's command if it has one. */
  shell(run: Run): Promise<number> {
    const { command } = settings;
    return this.#command(command && `trap : INT\n${announced(command)}\nexec bash`, run);
  }

  focus(): void {
    this.#screen?.focus();
  }

  hide(): void {
    part("output").hidden = true;
  }

  #command(command: string | null, run: Run): Promise<number> {
    return this.#start(run, ({ params }) => {
      const fields = { ...size(), command, cwd: settings.folder };
      return body(api.POST("/api/v1/sandboxes/{sandbox_id}/terminals", { params, body: fields }));
    });
  }

  async #start(run: Run, create: (fork: Fork) => Promise<{ id: string }>): Promise<number> {
    const [pane, status] = [part("output"), part("status")];
    const wasHidden = pane.hidden;
    const say = (text: string) => run.stopped.aborted || status.replaceChildren(text);
    pane.hidden = false;
    say("Starting…");
    run.stopped.addEventListener("abort", () => isOver || status.replaceChildren("Stopped"));
    let isOver = false;
    const before = this.closed;
    const starting = this.#machine.use(async (fork) => {
      await before;
      return { fork, id: (await fork.watch(create(fork))).id };
    });
    this.closed = starting.then(
      async ({ fork, id }) => {
        await until(run.stopped);
        if (!isOver) await close(fork, id);
      },
      () => {},
    );
    try {
      const [{ fork, id }, screen] = await Promise.all([starting, this.#load()]);
      if (run.stopped.aborted) return INTERRUPTED;
      say("Running");
      const code = await screen.attach(fork, id, run);
      say(code === 0 ? "Finished" : `Exited with code ${code}`);
      isOver = !run.stopped.aborted;
      return code;
    } catch (error) {
      if (run.stopped.aborted) return INTERRUPTED;
      // With nothing in it, the pane would only take the code's room.
      if (status.textContent === "Starting…") pane.hidden = wasHidden;
      say("Stopped");
      throw hasCode(error, "nothing_to_run") ? nothingToRun() : error;
    }
  }

  async #load(): Promise<Screen> {
    // The request for a fork goes first.
    await new Promise((resolve) => setTimeout(resolve));
    const { Screen } = await import("./live/terminal");
    this.#screen ??= new Screen(part("screen"), () =>
      this.#machine.isSaved ? null : this.#save(),
    );
    return this.#screen;
  }
}

export function nothingToRun(): ApiError {
  const detail = "Nothing here can be run. Choose another file, or ask the author for a command.";
  return new ApiError(404, "nothing_to_run", detail);
}

async function close(fork: Fork, terminal_id: string): Promise<void> {
  if (fork.ended) return;
  const params = { path: { sandbox_id: fork.id, terminal_id } };
  // It may have ended by itself just now.
  await api
    .DELETE("/api/v1/sandboxes/{sandbox_id}/terminals/{terminal_id}", { params })
    .catch(() => {});
}

function announced(command: string): string {
  const quoted = `'${command.replaceAll("'", "'\\''")}'`;
  return `printf '\\033[2m$ %s\\033[0m\\n' ${quoted}; bash -c ${quoted}`;
}

function size(): { cols: number; rows: number } {
  const { clientWidth, clientHeight } = part("screen");
  return {
    cols: Math.max(20, Math.floor(clientWidth / CELL.width) - 3),
    rows: Math.max(4, Math.floor(clientHeight / CELL.height)),
  };
}
