import { currentArea, focusArea } from "../workbench/focus";
import type { Contributions } from "../workbench/registry";
import { openTerminal } from "./actions";
import { mirrorTerminals, TERMINAL_TAB } from "./tab";

export default {
  tabs: [TERMINAL_TAB],
  start: mirrorTerminals,
  commands: [
    {
      id: "terminal.toggle",
      title: "Switch between editor and terminal",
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
      when: ({ session }) => session.usable && session.canEdit,
      run: (model) => openTerminal(model),
    },
  ],
} satisfies Contributions;
