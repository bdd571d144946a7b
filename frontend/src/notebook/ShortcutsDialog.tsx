import { KeysDialog } from "../workbench/KeysDialog";
import { COMMANDS, type CommandName, shortcutOf } from "./commands";

function keysOf(...names: CommandName[]): Record<string, string> {
  const commands = names.map((name) => COMMANDS[name]);
  return Object.fromEntries(commands.map((command) => [command.label, shortcutOf(command) ?? ""]));
}

const SECTIONS: Record<string, Record<string, string>> = {
  "While editing": {
    ...keysOf("stopEditing", "split"),
    Complete: "Tab",
    "Show help": "Shift Tab",
  },
  Running: keysOf("runAndAdvance", "run", "runAndInsert", "interrupt", "restart"),
  "Cell type": { ...keysOf("toCode", "toMarkdown", "toRaw"), Heading: "1 … 6" },
  Cells: {
    ...keysOf("addAbove", "addBelow", "cut", "copy", "paste", "delete", "moveUp", "moveDown"),
    ...keysOf("merge", "undo", "redo"),
  },
  Selecting: keysOf("edit", "previous", "next", "extendUp", "extendDown", "selectAll"),
  View: keysOf("collapse", "scroll", "lineNumbers", "keys"),
};

export function ShortcutsDialog({ onClose }: { onClose(): void }) {
  return (
    <KeysDialog
      title="Notebook shortcuts"
      sections={SECTIONS}
      className="notebook-keys"
      onClose={onClose}
    />
  );
}
