// The buttons and the output under one block.
import css from "./block.css?inline";
import { element } from "./dom";
import { type Editor, openEditor } from "./editor";
import { type Block, textOf, tokensOf } from "./markup";
import { Output } from "./output";
import type { Sandbox } from "./sandbox";
import { stepsOf, typedPart } from "./transcripts";

const GAP_PX = 6;

const styles = new CSSStyleSheet();
styles.replaceSync(css);

function button(
  label: string,
  onclick: (event: MouseEvent) => void,
  title = "",
): HTMLButtonElement {
  return element("button", { type: "button", onclick, title }, label);
}

export function addControls(block: Block, sandbox: Sandbox): void {
  const { language } = block;
  let editor: Editor | null = null;
  let running: AbortController | null = null;
  /** What Reset threw away. */
  let discarded = "";

  const output = new Output();
  const status = element("span", { role: "status" });
  const problem = element("p", { role: "alert" });
  // A double click is one press.
  const runButton = button("Run", ({ detail }) => (running ? detail > 1 || stop() : run()));
  const editButton = button("Edit", () => (editor ? reset() : edit(original())));
  const undoButton = button("Undo reset", () => edit(discarded));
  const restartButton = button("Restart", restart, "Forget the variables and files of this page");
  runButton.className = "run";
  restartButton.className = "restart";
  undoButton.hidden = restartButton.hidden = true;
  const bar = element(
    "div",
    { className: "bar" },
    runButton,
    editButton,
    undoButton,
    status,
    restartButton,
  );
  place(block).append(bar, output.view, problem);

  // Read late, since a site's highlighter may replace the text after the page has loaded.
  function original(): string {
    return typedPart(textOf(tokensOf(block.code)).replace(/\n$/, ""), language);
  }

  function edit(text: string) {
    editor = openEditor(block, text, () => running || run());
    editor.area.focus({ preventScroll: true });
    editButton.textContent = "Reset";
    undoButton.hidden = true;
    if (!running) status.textContent = "Ctrl+Enter runs. Esc, then Tab, leaves.";
  }

  function reset() {
    discarded = editor?.area.value ?? "";
    editor?.close();
    editor = null;
    editButton.textContent = "Edit";
    undoButton.hidden = discarded === original();
    if (!running) forget();
  }

  function forget() {
    output.clear();
    status.textContent = problem.textContent = "";
  }

  function restart() {
    sandbox.close();
    forget();
    status.textContent = "The next run starts afresh.";
  }

  function stop() {
    // A second press is for code that ignores the first.
    if (running?.signal.aborted) return sandbox.close();
    running?.abort();
    status.textContent = "Stopping… Press again to restart the sandbox.";
  }

  async function run() {
    const steps = stepsOf(editor?.area.value ?? original(), language);
    running = new AbortController();
    const { signal } = running;
    forget();
    runButton.textContent = "Stop";
    runButton.classList.add("busy");
    status.textContent = "Waiting for another block…";
    try {
      const code = await sandbox.inTurn(signal, () => runSteps(steps, signal));
      const done = output.isEmpty ? "Done, with no output" : "Done";
      status.textContent =
        code === 0 ? done : language === "python" ? "Failed" : `Exit code ${code}`;
    } catch (error) {
      status.textContent = "";
      if (!signal.aborted) problem.textContent = (error as Error).message;
    }
    if (signal.aborted) status.textContent = "Stopped";
    running = null;
    runButton.textContent = "Run";
    runButton.classList.remove("busy");
    restartButton.hidden = !sandbox.isOpen;
  }

  async function runSteps(steps: string[], signal: AbortSignal): Promise<number> {
    let code = 0;
    status.textContent = sandbox.isOpen ? "Running…" : "Starting a sandbox…";
    // As at a prompt, an error does not end the rest. Transcripts show errors on purpose.
    for (const step of steps) {
      signal.throwIfAborted();
      code = await sandbox.run(step, language, signal, (printed) => {
        if (output.isEmpty && !signal.aborted) status.textContent = "Running…";
        output.add(printed);
      });
    }
    return code;
  }
}

/** Makes room under a block, in a shadow tree so that the site's styles and ours do not meet. */
function place({ code, layers }: Block): ShadowRoot {
  const outer = layers.at(-1) ?? code;
  const host = element("div", { className: "forkyard-block" });
  const margins = layers.map((layer) => Number.parseFloat(getComputedStyle(layer).marginBottom));
  const below = Math.max(0, ...margins.filter(Boolean));
  host.style.margin = `${GAP_PX - below}px 0 ${Math.max(below, 2 * GAP_PX)}px`;
  // Material for MkDocs finds a block's annotations in the list that comes next.
  if (outer.matches("div:has(+ ol)")) outer.append(host);
  else outer.after(host);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [styles];
  return root;
}
