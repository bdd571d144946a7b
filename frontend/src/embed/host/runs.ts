import { ApiError, api, body, type Schemas } from "../../api/client";
import { HOME } from "../../files/paths";
import { withoutEscapes } from "../../notebook/outputs/escapes";
import type { Fork } from "../fork";
import type { Machine } from "../machine";
import { INTERRUPTED, nothingToRun } from "../runner";
import { absolute, settings } from "../settings";
import type { Output } from "./channel";

type CommandEvent =
  | { type: "start"; pid: number }
  | { type: "stdout" | "stderr"; data: string }
  | { type: "exit"; exit_code: number };
type CodeEvent =
  | { type: "output" | "update_display"; output: Schemas["CodeResult"]["outputs"][number] }
  | { type: "clear_output" }
  | { type: "result"; status: Schemas["CodeResult"]["status"] };
type Emit = (output: Output) => void;
type Command = { command: string; cwd?: string; stdin?: string };

const CONTEXT = "embed";
/** The fork's own life is the limit. */
const TIMEOUT_S = 86_400;
const INSIST_MS = 1000;
const AFRESH = "The sandbox had ended, so this runs in a new one, without the earlier state.\n";

/** Runs that the host page asks for. They go to it alone, and each resolves to an exit code. */
export class Runs {
  readonly #machine: Machine;
  #stop = new AbortController();
  #pythonsTurn: Promise<unknown> = Promise.resolve();
  #lastUsed: Fork | null = null;
  /** The fork whose kernel is in the project's folder. */
  #settled: Fork | null = null;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  stop(): void {
    this.#stop.abort();
    this.#stop = new AbortController();
  }

  reset(): void {
    this.stop();
    this.#lastUsed = null;
  }

  /** The embed's own command, or else the guess for its file. */
  async project(emit: Emit): Promise<number> {
    if (settings.command) return this.command({ command: settings.command }, emit);
    const stopped = this.#stop.signal;
    const query = { file: settings.file && absolute(settings.file) };
    const { items } = await this.#machine.use((fork) => {
      const params = { ...fork.params, query };
      return fork.watch(body(api.GET("/api/v1/sandboxes/{sandbox_id}/run", { params })));
    });
    if (!items[0]) throw nothingToRun();
    return this.command({ command: items[0].command, cwd: items[0].cwd }, emit, stopped);
  }

  code(code: string, language: string, emit: Emit): Promise<number> {
    const name = language.toLowerCase();
    if (/^(py|i?python3?)$/.test(name)) return this.#python(code, emit);
    if (/^(bash|sh|shell)$/.test(name)) return this.command({ command: code }, emit);
    if (name === "console") return this.command({ command: typedIn(code) }, emit);
    if (/^(javascript|js)$/.test(name)) return this.command({ command: "node", stdin: code }, emit);
    const detail = `Cannot run “${language}”. The languages are python, bash and javascript.`;
    throw new ApiError(0, "unknown_language", detail);
  }

  async command(command: Command, emit: Emit, stopped = this.#stop.signal): Promise<number> {
    const fields = { cwd: settings.folder, timeout_s: TIMEOUT_S, ...command };
    const { fork, events, first } = await this.#begin<CommandEvent>("exec", fields, emit);
    const pid = first.type === "start" ? first.pid : null;
    const finish = insist(stopped, (tries) => {
      const kill = `kill -${tries ? "KILL" : "INT"} -- -${pid}`;
      return drain(fork.stream("exec", { command: kill }));
    });
    try {
      for await (const event of events) {
        if (event.type === "exit") return event.exit_code;
        if (event.type !== "start") emit({ stream: event.type, text: event.data });
      }
      return INTERRUPTED;
    } finally {
      await finish();
    }
  }

  #python(code: string, emit: Emit): Promise<number> {
    const stopped = this.#stop.signal;
    const run = this.#pythonsTurn.then(() =>
      stopped.aborted ? INTERRUPTED : this.#runPython(code, emit, stopped),
    );
    this.#pythonsTurn = run.catch(() => {});
    return run;
  }

  async #runPython(code: string, emit: Emit, stopped: AbortSignal): Promise<number> {
    const finish = insist(stopped, async () => {
      const fork = this.#machine.live;
      if (!fork) return;
      const params = { path: { sandbox_id: fork.id, name: CONTEXT } };
      await api.POST("/api/v1/sandboxes/{sandbox_id}/code/contexts/{name}/interrupt", { params });
    });
    try {
      const fields = { code, context: CONTEXT, timeout_s: TIMEOUT_S };
      const { events, first } = await this.#begin<CodeEvent>("code", fields, emit);
      for (let event = first; ; event = (await events.next()).value) {
        if ("output" in event) emit(plain(event.output));
        if (event.type !== "result") continue;
        if (event.status === "died") this.#settled = null;
        return event.status === "ok" ? 0 : stopped.aborted ? INTERRUPTED : 1;
      }
    } finally {
      await finish();
    }
  }

  /** Only up to the first event, because a run that has begun must not be tried again. */
  async #begin<Event>(route: "exec" | "code", fields: object, emit: Emit) {
    const begun = await this.#machine.use(async (fork) => {
      if (route === "code") await this.#settle(fork);
      const events = fork.stream<Event>(route, fields);
      return { fork, events, first: (await events.next()).value as Event };
    });
    if (this.#lastUsed?.ended) emit({ stream: "stderr", text: AFRESH });
    this.#lastUsed = begun.fork;
    return begun;
  }

  async #settle(fork: Fork): Promise<void> {
    if (settings.folder === HOME || this.#settled === fork) return;
    const code = `__import__("os").chdir(${JSON.stringify(settings.folder)})`;
    await drain(fork.stream("code", { code, context: CONTEXT }));
    this.#settled = fork;
  }
}

/** Once `stopped`, interrupts again and again, until the returned function is called. */
function insist(stopped: AbortSignal, interrupt: (tries: number) => Promise<unknown>) {
  let tries = 0;
  let timer: number | undefined;
  let last: Promise<unknown> | undefined;
  function again() {
    last = interrupt(tries++).catch(() => {});
    timer = window.setTimeout(again, INSIST_MS);
  }
  if (stopped.aborted) again();
  else stopped.addEventListener("abort", again);
  return async () => {
    stopped.removeEventListener("abort", again);
    clearTimeout(timer);
    // Or it could hit the next run.
    await last;
  };
}

async function drain(events: AsyncGenerator): Promise<void> {
  while (!(await events.next()).done);
}

/** Of a transcript, the commands after its prompts, with the lines that continue them. */
function typedIn(transcript: string): string {
  const typed = transcript.match(/^\$ (.*\\\n)*.*/gm);
  return typed?.map((line) => line.slice(2)).join("\n") ?? transcript;
}

function plain(output: Schemas["CodeResult"]["outputs"][number]): Output {
  if (output.output_type === "stream") return { stream: output.name, text: output.text };
  if (output.output_type === "error") {
    const text = output.traceback.join("\n") || `${output.ename}: ${output.evalue}`;
    return { stream: "stderr", text: `${withoutEscapes(text)}\n` };
  }
  const joined = (type: string) => [output.data[type] ?? ""].flat().join("");
  const png = joined("image/png").replace(/[^\w+/=]/g, "");
  const text = withoutEscapes(joined("text/plain"));
  return { stream: "display", text, ...(png && { image: `data:image/png;base64,${png}` }) };
}
