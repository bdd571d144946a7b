import {
  ArrowDown,
  ArrowDownToLine,
  ArrowUp,
  ArrowUpToLine,
  BetweenHorizontalEnd,
  BetweenHorizontalStart,
  ChevronsDownUp,
  ClipboardPaste,
  Copy,
  CopyPlus,
  Eraser,
  FastForward,
  Keyboard,
  ListOrdered,
  ListRestart,
  type LucideIcon,
  Merge,
  Play,
  Power,
  Redo2,
  RotateCw,
  Scissors,
  Split,
  Square,
  Trash2,
  Undo2,
} from "lucide-react";
import type { MenuItem } from "../ui/Menu";
import { MODIFIER } from "../workbench/keys";
import * as kernel from "./kernel";
import type { Notebook } from "./notebook";
import * as structure from "./structure";

export interface Command {
  label: string;
  icon?: LucideIcon;
  /** As JupyterLab has them. `+` joins keys held together, and a space keys pressed in turn. */
  keys?: string[];
  /** Whether the keys also work in edit mode. */
  whileEditing?: boolean;
  run(notebook: Notebook): unknown;
  enabled?(notebook: Notebook): boolean;
}

const first = ({ selection }: Notebook) => selection.range[0];
const end = ({ selection }: Notebook) => selection.range[1];
const { reachable } = kernel;

function toggle(option: "collapsed" | "scrolled") {
  return ({ selection }: Notebook) => {
    const value = !selection.state.active?.state[option];
    for (const cell of selection.cells) cell.show({ [option]: value });
  };
}

export const COMMANDS = {
  runAndAdvance: {
    label: "Run and go on",
    icon: Play,
    keys: ["Shift+Enter"],
    whileEditing: true,
    run: (notebook) => kernel.runSelected(notebook, "advance"),
    enabled: reachable,
  },
  run: {
    label: "Run",
    keys: ["Mod+Enter", "Ctrl+Enter"],
    whileEditing: true,
    run: (notebook) => kernel.runSelected(notebook, "stay"),
  },
  runAndInsert: {
    label: "Run and add a cell",
    keys: ["Alt+Enter"],
    whileEditing: true,
    run: (notebook) => kernel.runSelected(notebook, "insert"),
  },
  runAll: {
    label: "Run all",
    icon: FastForward,
    run: (notebook) => kernel.runRange(notebook, 0),
    enabled: reachable,
  },
  runAbove: {
    label: "Run all above",
    icon: ArrowUpToLine,
    run: (notebook) => kernel.runRange(notebook, 0, first(notebook)),
    enabled: (notebook) => reachable(notebook) && first(notebook) > 0,
  },
  runBelow: {
    label: "Run this and all below",
    icon: ArrowDownToLine,
    run: (notebook) => kernel.runRange(notebook, first(notebook)),
    enabled: reachable,
  },
  interrupt: {
    label: "Interrupt",
    icon: Square,
    keys: ["I I"],
    run: kernel.interrupt,
    enabled: reachable,
  },
  restart: {
    label: "Restart the kernel",
    icon: RotateCw,
    keys: ["0 0"],
    run: (notebook) => kernel.restart(notebook),
    enabled: reachable,
  },
  restartAndRun: {
    label: "Restart and run all",
    icon: ListRestart,
    run: async (notebook) => {
      const title = "Restart the kernel and run all cells?";
      if (await kernel.restart(notebook, title)) kernel.runRange(notebook, 0);
    },
    enabled: reachable,
  },
  shutDown: {
    label: "Shut the kernel down",
    icon: Power,
    run: kernel.shutDown,
    enabled: (notebook) => reachable(notebook) && notebook.state.status?.kernel.state !== "off",
  },

  edit: {
    label: "Edit the cell",
    keys: ["Enter"],
    run: ({ selection }) => selection.edit(selection.state.active),
  },
  stopEditing: {
    label: "Leave the cell",
    keys: ["Escape", "Ctrl+M"],
    whileEditing: true,
    run: ({ selection }) => selection.select(selection.neighbour(0)),
  },
  previous: {
    label: "Select the cell above",
    keys: ["K", "ArrowUp"],
    run: ({ selection }) => selection.select(selection.neighbour(-1)),
  },
  next: {
    label: "Select the cell below",
    keys: ["J", "ArrowDown"],
    run: ({ selection }) => selection.select(selection.neighbour(1)),
  },
  top: {
    label: "Select the first cell",
    keys: ["Home"],
    run: ({ selection, state }) => selection.select(state.cells[0]),
  },
  bottom: {
    label: "Select the last cell",
    keys: ["End"],
    run: ({ selection, state }) => selection.select(state.cells.at(-1)),
  },
  extendUp: {
    label: "Select more above",
    keys: ["Shift+K", "Shift+ArrowUp"],
    run: ({ selection }) => selection.extendTo(selection.neighbour(-1)),
  },
  extendDown: {
    label: "Select more below",
    keys: ["Shift+J", "Shift+ArrowDown"],
    run: ({ selection }) => selection.extendTo(selection.neighbour(1)),
  },
  extendToTop: {
    label: "Select all above",
    keys: ["Shift+Home"],
    run: ({ selection, state }) => selection.extendTo(state.cells[0]),
  },
  extendToBottom: {
    label: "Select all below",
    keys: ["Shift+End"],
    run: ({ selection, state }) => selection.extendTo(state.cells.at(-1)),
  },
  selectAll: {
    label: "Select all cells",
    keys: ["Mod+A"],
    run: ({ selection, state }) => selection.select(state.cells.at(-1), state.cells[0]),
  },

  addAbove: {
    label: "Add a cell above",
    icon: BetweenHorizontalStart,
    keys: ["A"],
    run: (notebook) => notebook.selection.select(structure.addCell(notebook, first(notebook))),
  },
  addBelow: {
    label: "Add a cell below",
    icon: BetweenHorizontalEnd,
    keys: ["B"],
    run: (notebook) => notebook.selection.select(structure.addCell(notebook, end(notebook))),
  },
  cut: {
    label: "Cut",
    icon: Scissors,
    keys: ["X"],
    run: (notebook) => {
      structure.copy(notebook);
      structure.remove(notebook);
    },
  },
  copy: { label: "Copy", icon: Copy, keys: ["C"], run: structure.copy },
  paste: {
    label: "Paste below",
    icon: ClipboardPaste,
    keys: ["V"],
    run: (notebook) => structure.paste(notebook, end(notebook)),
    enabled: structure.canPaste,
  },
  pasteAbove: {
    label: "Paste above",
    keys: ["Shift+V"],
    run: (notebook) => structure.paste(notebook, first(notebook)),
  },
  duplicate: { label: "Duplicate", icon: CopyPlus, run: structure.duplicate },
  delete: { label: "Delete", icon: Trash2, keys: ["D D"], run: structure.remove },
  moveUp: {
    label: "Move up",
    icon: ArrowUp,
    keys: ["Mod+Shift+ArrowUp"],
    run: (notebook) => structure.move(notebook, first(notebook) - 1),
    enabled: (notebook) => first(notebook) > 0,
  },
  moveDown: {
    label: "Move down",
    icon: ArrowDown,
    keys: ["Mod+Shift+ArrowDown"],
    run: (notebook) => structure.move(notebook, end(notebook) + 1),
    enabled: (notebook) => end(notebook) < notebook.state.cells.length,
  },
  split: {
    label: "Split at the cursor",
    icon: Split,
    keys: ["Ctrl+Shift+-"],
    whileEditing: true,
    run: structure.split,
  },
  merge: {
    label: "Merge",
    icon: Merge,
    keys: ["Shift+M", "Ctrl+Shift+M"],
    run: (notebook) => structure.merge(notebook, 1),
    enabled: (notebook) => first(notebook) + 1 < notebook.state.cells.length,
  },
  mergeAbove: {
    label: "Merge with the cell above",
    keys: ["Ctrl+Backspace"],
    run: (notebook) => structure.merge(notebook, -1),
  },
  undo: {
    label: "Undo a change of cells",
    icon: Undo2,
    keys: ["Z", "Mod+Z"],
    run: (notebook) => structure.travel(notebook, "undo"),
    enabled: ({ state }) => state.status?.can_undo === true,
  },
  redo: {
    label: "Redo",
    icon: Redo2,
    keys: ["Shift+Z", "Mod+Shift+Z"],
    run: (notebook) => structure.travel(notebook, "redo"),
    enabled: ({ state }) => state.status?.can_redo === true,
  },

  toCode: { label: "Code", keys: ["Y"], run: (notebook) => structure.setType(notebook, "code") },
  toMarkdown: {
    label: "Markdown",
    keys: ["M"],
    run: (notebook) => structure.setType(notebook, "markdown"),
  },
  toRaw: { label: "Raw", keys: ["R"], run: (notebook) => structure.setType(notebook, "raw") },

  collapse: {
    label: "Hide or show the output",
    icon: ChevronsDownUp,
    keys: ["O"],
    run: toggle("collapsed"),
  },
  scroll: { label: "Scroll or expand the output", keys: ["Shift+O"], run: toggle("scrolled") },
  clear: {
    label: "Clear the output",
    icon: Eraser,
    run: (notebook) => structure.clearOutputs(notebook, notebook.selection.cells),
  },
  clearAll: {
    label: "Clear all outputs",
    icon: Eraser,
    run: (notebook) => structure.clearOutputs(notebook, notebook.state.cells),
  },
  lineNumbers: {
    label: "Line numbers",
    icon: ListOrdered,
    keys: ["Shift+L"],
    run: (notebook) => notebook.show({ lineNumbers: !notebook.state.lineNumbers }),
  },
  keys: {
    label: "Notebook shortcuts",
    icon: Keyboard,
    keys: ["H", "Mod+Shift+H"],
    run: (notebook) => notebook.show({ showKeys: true }),
  },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;

/** These change only what this page shows. */
const FOR_VIEWERS = new Set<Command>(
  (
    [
      "stopEditing",
      "previous",
      "next",
      "top",
      "bottom",
      "collapse",
      "scroll",
      "lineNumbers",
      "edit",
    ] as const
  ).map((name) => COMMANDS[name]),
);

export function isAllowed({ state }: Notebook, command: Command): boolean {
  return !state.readOnly || FOR_VIEWERS.has(command);
}

const KEY_NAMES: Record<string, string> = {
  Mod: MODIFIER,
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

/** A command's first keys, as the app writes them: with spaces between. */
export function shortcutOf({ keys }: Command): string | undefined {
  return keys?.[0]
    ?.split(/[+ ]/)
    .map((key) => KEY_NAMES[key] ?? key)
    .join(" ");
}

/** A menu of commands, with a line between its groups. */
export function menuOf(notebook: Notebook, ...groups: CommandName[][]): MenuItem[] {
  const allowed = groups.map((names) =>
    names.filter((name) => isAllowed(notebook, COMMANDS[name])),
  );
  return allowed.flatMap((names, group) =>
    names.map((name, index) => {
      const command: Command = COMMANDS[name];
      return {
        label: command.label,
        icon: command.icon,
        shortcut: shortcutOf(command),
        disabled: command.enabled?.(notebook) === false,
        separated: group > 0 && index === 0 && !notebook.state.readOnly,
        onSelect: () => command.run(notebook),
      };
    }),
  );
}
