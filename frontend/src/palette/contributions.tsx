import { Search } from "lucide-react";
import { allCommands, applies, runCommand } from "../workbench/commands";
import { showDialog } from "../workbench/dialogs";
import { formatChord } from "../workbench/keys";
import { type Model, useModel } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { rememberRecentFiles } from "./fileChoices";
import { FileIndex } from "./fileIndex";
import { Palette } from "./Palette";

let index: FileIndex | undefined;

function openPalette(model: Model, initial: string): void {
  index ??= new FileIndex(model.session);
  const commands = allCommands(model).filter(
    (command) => command.id !== "palette.commands" && applies(model, command),
  );
  const props = { initial, commands, index };
  showDialog((close) => <Palette {...props} onClose={close} />);
}

function PaletteButton() {
  const model = useModel();
  return (
    <button
      type="button"
      className="palette-button"
      aria-label="Files and commands"
      onClick={() => runCommand(model, "palette.files")}
    >
      <Search size={14} aria-hidden />
      <span>Files and commands</span>
      <kbd aria-hidden data-keys={formatChord("Mod+P")} />
    </button>
  );
}

export default {
  start: rememberRecentFiles,
  headerItems: [{ id: "palette", order: 0, View: PaletteButton }],
  commands: [
    {
      id: "palette.commands",
      title: "Show all commands",
      keys: ["Mod+Shift+P", "F1"],
      global: true,
      run: (model) => openPalette(model, ">"),
    },
    {
      id: "palette.files",
      title: "Go to a file…",
      keys: ["Mod+P"],
      global: true,
      run: (model) => openPalette(model, ""),
    },
  ],
} satisfies Contributions;
