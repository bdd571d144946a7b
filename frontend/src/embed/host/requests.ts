import { ApiError } from "../../api/client";
import type { Machine } from "../machine";
import { absolute, settings, VIEWS, type View } from "../settings";
import { Channel, failure, type Message, type Output, type Send } from "./channel";
import { Runs } from "./runs";

/** What the frame draws. None of these may move the focus. */
export interface Screen {
  readonly view: View;
  /** Does what the Run button does, and resolves to the exit code. */
  run(emit: (output: Output) => void): Promise<number>;
  stop(): Promise<void>;
  open(place: { file?: string; lines?: string; view?: View }): Promise<void>;
  /** Gets what is being edited into the fork. */
  save(): Promise<void>;
  written(path: string): void;
  reset(): Promise<void>;
  /** Sends its height, and the output of the reader's own runs, from now on. */
  report(send: Send): void;
}

/** The host API. Requests are taken in order, though none waits for a run to end. */
export class Host {
  readonly #machine: Machine;
  readonly #screen: Screen | null;
  readonly #runs: Runs;
  readonly #channel: Channel;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(machine: Machine, screen: Screen | null) {
    this.#machine = machine;
    this.#screen = screen;
    this.#runs = new Runs(machine);
    this.#channel = new Channel((message, reply) => {
      const answer = () => this.#answer(message, reply).catch((error) => reply(failure(error)));
      this.#turn = this.#turn.then(answer);
    });
    this.#greet((answer) => this.#channel.send(answer));
  }

  #greet(reply: Send): void {
    if (settings.refusal) {
      reply({ type: "error", ...settings.refusal });
      return;
    }
    reply({ type: "ready", embed: settings.id, view: this.#screen?.view ?? "none" });
    this.#screen?.report((answer) => this.#channel.send(answer));
  }

  async #answer(message: Message, reply: Send): Promise<void> {
    if (message.type === "hello" || settings.refusal) return this.#greet(reply);
    switch (message.type) {
      case "run":
        void this.#run(message, (output) => reply({ type: "output", ...output })).then(
          (code) => reply({ type: "exit", code }),
          (error) => reply(failure(error)),
        );
        return;
      case "read": {
        const path = absolute(text(message, "path"));
        await this.#screen?.save();
        const content = await this.#machine.use((fork) => this.#machine.read(fork, path));
        return reply({ type: "result", content });
      }
      case "write": {
        const path = absolute(text(message, "path"));
        await this.#machine.write(path, text(message, "content"));
        this.#screen?.written(path);
        break;
      }
      case "open":
        await this.#open(message);
        break;
      case "stop":
        this.#runs.stop();
        await this.#screen?.stop();
        break;
      case "reset":
        this.#runs.reset();
        await (this.#screen ?? this.#machine).reset();
        break;
      default:
        throw new ApiError(0, "unknown_type", `There is no request “${String(message.type)}”.`);
    }
    reply({ type: "result" });
  }

  #run(message: Message, emit: (output: Output) => void): Promise<number> {
    const [code, command] = [optional(message, "code"), optional(message, "command")];
    if (code !== undefined && command !== undefined) throw invalid("Give `code` or `command`.");
    if (code !== undefined) return this.#runs.code(code, text(message, "language"), emit);
    if (command !== undefined) return this.#runs.command({ command }, emit);
    return this.#screen?.run(emit) ?? this.#runs.project(emit);
  }

  async #open(message: Message): Promise<void> {
    if (!this.#screen) throw new ApiError(0, "no_view", "With view=none, nothing can be shown.");
    const view = VIEWS.find((each) => each === message.view);
    if (message.view != null && !view)
      throw invalid(`\`view\` must be one of ${VIEWS.join(", ")}.`);
    const lines =
      typeof message.lines === "number" ? `${message.lines}` : optional(message, "lines");
    const [, first, last = first] = /^([1-9]\d{0,6})(?:-(\d{1,7}))?$/.exec(lines ?? "1") ?? [];
    if (!(Number(first) <= Number(last))) throw invalid("`lines` must be like 7, or 7-12.");
    await this.#screen.open({ file: optional(message, "file"), lines, view });
  }
}

function text(message: Message, field: string): string {
  const value = message[field];
  if (typeof value !== "string") throw invalid(`\`${field}\` must be a string.`);
  return value;
}

function optional(message: Message, field: string): string | undefined {
  return message[field] == null ? undefined : text(message, field);
}

function invalid(detail: string): ApiError {
  return new ApiError(0, "invalid_request", detail);
}
