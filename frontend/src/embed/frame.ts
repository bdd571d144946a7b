import { hasCode, messageOf } from "../api/client";
import { CodePane } from "./code";
import { keepCopy } from "./copy";
import { ENDED, type Fork } from "./fork";
import { failure, type Output, type Send } from "./host/channel";
import type { Screen } from "./host/requests";
import type { Machine } from "./machine";
import { button, dismiss, focusToolbar, notify, part, whileHere } from "./page";
import { type Run, Runner } from "./runner";
import { settings, type View } from "./settings";
import { Stage } from "./stage";

const OUTPUT_PX = 200;
const STAGE_PX = 400;
const HAS_ENDED = "This sandbox has ended. Run starts a new one, with your edits.";

/** Joins the toolbar, the panes and the host API to the reader's fork. */
export class Frame implements Screen {
  view: View;
  readonly #machine: Machine;
  readonly #code: CodePane;
  readonly #runner: Runner;
  readonly #stage: Stage;
  #run = new AbortController();
  #send: Send = () => {};
  #height = 0;
  #hasTyped = false;

  constructor(machine: Machine, view: View) {
    this.view = view;
    this.#machine = machine;
    this.#code = new CodePane(machine, {
      onRun: () => this.#pressRun(() => false),
      onSaved: () => this.#stage.reload(),
      onResize: () => this.#measure(),
      onFailure: explain,
    });
    this.#runner = new Runner(machine, () => this.save().catch(explain));
    this.#stage = new Stage(machine, this.#runner);
    machine.onFork = (fork) => this.#follow(fork);
    this.#listen();
  }

  async run(emit: (output: Output) => void, mayFocus = () => false): Promise<number> {
    this.#run.abort();
    this.#run = new AbortController();
    const stopped = this.#run.signal;
    dismiss();
    part("stop").hidden = false;
    try {
      return await this.#runView({ stopped, emit, mayFocus });
    } catch (error) {
      if (!stopped.aborted) explain(error);
      throw error;
    } finally {
      if (!stopped.aborted) this.#rest();
    }
  }

  async stop(): Promise<void> {
    this.#run.abort();
    this.#rest();
    await this.#runner.closed;
  }

  async open({ file, lines, view }: Parameters<Screen["open"]>[0]): Promise<void> {
    const shown = file ?? (lines && this.#code.file);
    if (shown) await this.#code.show(shown, lines ?? null);
    if (shown) this.#showCode(true);
    if (!view || view === this.view) return;
    await this.stop();
    this.#setView(view);
  }

  save(): Promise<void> {
    return this.#code.save();
  }

  written(path: string): void {
    this.#code.written(path);
    this.#stage.reload();
  }

  async reset(): Promise<void> {
    this.#run.abort();
    this.#code.reset();
    const leaving = this.#machine.reset();
    this.#hasTyped = false;
    this.#setView(this.view);
    this.#rest();
    dismiss();
    await leaving;
  }

  report(send: Send): void {
    this.#send = send;
    this.#height = 0;
    this.#measure();
  }

  async #runView(run: Run): Promise<number> {
    const { file, isNotebook } = this.#code;
    if (this.view === "terminal") return this.#runner.shell(run);
    if (this.view === "preview") return this.#stage.preview(file, run);
    if (this.view === "desktop") return this.#stage.desktop(file, run);
    const runsCells = isNotebook && (this.view === "notebook" || !settings.command);
    if (runsCells) await this.#machine.live?.check().catch(() => {});
    const notebook = runsCells ? await this.#code.goLive() : null;
    return notebook ? notebook.runAll(run.stopped) : this.#runner.project(file, run);
  }

  #pressRun(isHere: () => boolean): void {
    if (this.view === "terminal" && !settings.command && !part("stop").hidden) {
      this.#runner.focus();
      return;
    }
    // On a phone, the focus would bring up a keyboard that hides the output.
    const wantsKeys = this.view === "terminal" || matchMedia("(pointer: fine)").matches;
    const emit = (output: Output) => this.#send({ type: "output", ...output });
    this.run(emit, () => wantsKeys && isHere()).then(
      (code) => this.#send({ type: "exit", code }),
      (error) => this.#send(failure(error)),
    );
  }

  #pressReset(): void {
    if (!this.#hasTyped && !this.#machine.hasEdits) {
      void this.reset();
      return;
    }
    const discard = button("Discard", () => void this.reset(), "danger");
    const cancel = button("Cancel", dismiss);
    notify("warning", "Discard your changes and start afresh?", discard, cancel);
    cancel.focus({ preventScroll: true });
  }

  #listen(): void {
    for (const starter of [part("run"), part("cover")]) {
      starter.onclick = () => {
        focusToolbar();
        this.#pressRun(whileHere());
      };
      starter.onpointerenter = starter.onkeyup = () => {
        if (!this.#code.isNotebook) import("./live/terminal").catch(() => {});
      };
    }
    part("stop").onclick = () => void this.stop();
    part("reset").onclick = () => this.#pressReset();
    part("toggle").onclick = () => this.#showCode(document.body.dataset.code === "false");
    part("keep").onclick = (event) => {
      event.preventDefault();
      keepCopy(this.#machine, () => this.save()).catch(explain);
    };
    const noteKey = (event: KeyboardEvent) => {
      // The way out of a terminal or a desktop, which take the Tab key.
      if (event.key === "F6") {
        event.preventDefault();
        event.stopPropagation();
        focusToolbar();
      } else if (event.key.length === 1) this.#hasTyped = true;
    };
    part("panes").addEventListener("keydown", noteKey, { capture: true });
    const sizes = new ResizeObserver(() => this.#measure());
    for (const id of ["panes", "code"]) sizes.observe(part(id));
  }

  #follow(fork: Fork): void {
    dismiss();
    this.#code.follow(fork);
    fork.onEnd(() => notify("info", HAS_ENDED));
  }

  #rest(): void {
    const stop = part("stop");
    if (document.hasFocus() && document.activeElement === stop) focusToolbar();
    stop.hidden = true;
    this.#code.refresh();
  }

  #setView(view: View): void {
    this.view = document.body.dataset.view = view;
    this.#runner.hide();
    this.#stage.clear();
    this.#measure();
  }

  #showCode(isShown: boolean): void {
    part("toggle").ariaPressed = document.body.dataset.code = String(isShown);
  }

  /** It must not depend on the frame's own height, or a host that obeys would never settle. */
  #measure(): void {
    const hasStage = this.view !== "editor" && this.view !== "notebook";
    const output = part("output").hidden ? 0 : OUTPUT_PX;
    const panes = hasStage ? STAGE_PX : this.#code.height + output;
    const height = Math.ceil(part("panes").offsetTop + panes) + 2;
    if (height !== this.#height) this.#send({ type: "resize", height });
    this.#height = height;
  }
}

function explain(error: unknown): void {
  // The end of a fork has a notice of its own.
  if (!hasCode(error, ENDED)) notify("warning", messageOf(error));
}
