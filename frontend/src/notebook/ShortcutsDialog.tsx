import { Dialog } from "../ui/Dialog";
import { KeyList } from "../workbench/KeysDialog";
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
  Selecting: keysOf("edit", "previous", "next", "extendUp", "extendDown", "selectAll"),
  Cells: {
    ...keysOf("addAbove", "addBelow", "cut", "copy", "paste", "delete", "moveUp", "moveDown"),
    ...keysOf("merge", "undo", "redo"),
  },
  "Cell type": { ...keysOf("toCode", "toMarkdown", "toRaw"), Heading: "1 … 6" },
  View: keysOf("collapse", "scroll", "lineNumbers", "keys"),
};

export function ShortcutsDialog({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Notebook shortcuts" className="notebook-keys" onClose={onClose}>
      <div className="notebook-key-columns">
        {Object.entries(SECTIONS).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            <KeyList shortcuts={shortcuts} />
          </section>
        ))}
      </div>
    </Dialog>
  );
}
