import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { showDialog } from "../workbench/dialogs";
import { currentArea, focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { closeTerminal, openTerminal } from "./actions";
import type { TerminalScreen } from "./screen";
import { mirrorTerminals, TERMINAL_TAB } from "./tab";

/** The terminal that was used last. */
function front({ dock, terminals }: Model): TerminalScreen | undefined {
  return terminals.find(dock.all(TERMINAL_TAB)[0]?.params.id ?? "");
}

function onFront(run: (screen: TerminalScreen, model: Model) => unknown) {
  return (model: Model) => {
    const screen = front(model);
    if (!screen) return;
    model.terminals.activate(screen);
    return run(screen, model);
  };
}

const mayOpen = ({ session }: Model) => session.usable && session.canEdit;
const isRunning = (model: Model) => mayOpen(model) && front(model)?.exited === false;

function rename(screen: TerminalScreen, { session, terminals }: Model): void {
  async function submit(form: FormData) {
    await session.use();
    await terminals.rename(screen, String(form.get("name")).trim() || null);
  }
  showDialog((close) => (
    <FormDialog title="Rename the terminal" action="Rename" onClose={close} onSubmit={submit}>
      <Field label="Name" name="name" defaultValue={screen.name} maxLength={60} data-autofocus />
    </FormDialog>
  ));
}

export default {
  tabs: [TERMINAL_TAB],
  start: mirrorTerminals,
  commands: [
    {
      id: "terminal.toggle",
      title: "Switch editor and terminal",
      keys: ["Ctrl+`"],
      global: true,
      run({ dock }) {
        if (!dock.leader("terminal")) dock.open(TERMINAL_TAB, { id: "" });
        else focusArea(currentArea() === "terminal" ? "editor" : "terminal");
      },
    },
    {
      id: "terminal.new",
      title: "Terminal: New",
      keys: ["Ctrl+Shift+`"],
      global: true,
      when: mayOpen,
      run: (model) => openTerminal(model),
    },
    {
      id: "terminal.split",
      title: "Terminal: Split",
      keys: ["Mod+Shift+5"],
      global: true,
      when: isRunning,
      run(model) {
        const [tab] = model.dock.all(TERMINAL_TAB);
        return tab && TERMINAL_TAB.split?.(model, tab, "right");
      },
    },
    { id: "terminal.rename", title: "Terminal: Rename…", when: isRunning, run: onFront(rename) },
    {
      id: "terminal.find",
      title: "Terminal: Find",
      keys: ["Mod+F"],
      global: true,
      keysIn: "terminal",
      when: (model) => !!front(model),
      run: onFront((screen) => screen.find()),
    },
    {
      id: "terminal.clear",
      title: "Terminal: Clear",
      when: (model) => !!front(model),
      run: onFront((screen) => screen.clear()),
    },
    {
      id: "terminal.close",
      title: "Terminal: Close",
      when: (model) => !!front(model),
      run: onFront((screen, model) => closeTerminal(model, screen)),
    },
  ],
} satisfies Contributions;
