import { type Extension, Facet } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { Vim, vim } from "@replit/codemirror-vim";

interface FileCommands {
  save(): Promise<unknown>;
  close(): unknown;
}

const fileCommands = Facet.define<FileCommands>();

function define(name: string, short: string, run: (file: FileCommands) => unknown): void {
  Vim.defineEx(name, short, ({ cm6 }: { cm6: EditorView }) => {
    for (const file of cm6.state.facet(fileCommands)) run(file);
  });
}

define("write", "w", (file) => file.save());
define("quit", "q", (file) => file.close());
define("wq", "wq", (file) => file.save().then(file.close));
define("xit", "x", (file) => file.save().then(file.close));

export function vimMode(commands: FileCommands): Extension {
  return [vim({ status: true }), fileCommands.of(commands)];
}
