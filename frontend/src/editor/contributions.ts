import { focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { Preference } from "../workbench/preferences";
import type { Command, Contributions } from "../workbench/registry";
import { convert } from "./actions";
import { FileDocument } from "./document";
import { LINE_ENDS } from "./formats";
import { type Layout, previewKind } from "./kinds";
import { FONT_SIZE, fontSize, formatOnSave, vimKeys, wordWrap } from "./preferences";
import type { VIEW_COMMANDS } from "./viewCommands";

function fileOnShow({ documents }: Model): FileDocument | null {
  const { active } = documents.state;
  return active instanceof FileDocument && active.state.buffer ? active : null;
}

function toggle(id: string, title: string, choice: Preference<boolean>, keys?: string[]): Command {
  return {
    id: `editor.${id}`,
    title: `Editor: ${title}`,
    keys,
    checked: () => choice.value,
    run: () => choice.set(!choice.value),
  };
}

function resize(id: string, title: string, size: () => number): Command {
  return {
    id: `editor.${id}`,
    title: `Editor: ${title}`,
    run: () => fontSize.set(Math.max(FONT_SIZE.least, Math.min(size(), FONT_SIZE.most))),
  };
}

function inView(id: keyof typeof VIEW_COMMANDS, title: string, keys?: string[]): Command {
  const paneOf = (model: Model) => fileOnShow(model)?.state.buffer?.pane;
  return {
    id: `editor.${id}`,
    title: `Editor: ${title}`,
    keys,
    when: (model) => paneOf(model)?.isShown ?? false,
    async run(model) {
      const { VIEW_COMMANDS } = await import("./viewCommands");
      const pane = paneOf(model);
      pane?.focus();
      if (pane) VIEW_COMMANDS[id](pane.view);
    },
  };
}

function preview(layout: Layout, title: string): Command {
  return {
    id: `editor.${layout}`,
    title: `Editor: ${title}`,
    when: (model) => previewKind(fileOnShow(model)?.state.path ?? "") !== null,
    checked: (model) => fileOnShow(model)?.state.layout === layout,
    run(model) {
      const file = fileOnShow(model);
      file?.setLayout(file.state.layout === layout ? "source" : layout);
      focusArea("editor");
    },
  };
}

export default {
  commands: [
    inView("goToLine", "Go to a line", ["Ctrl+G"]),
    inView("find", "Find and replace"),
    inView("selectMatches", "Select every match of the selection"),
    inView("toggleComment", "Comment out, or back in"),
    inView("foldAll", "Fold everything"),
    inView("unfoldAll", "Unfold everything"),
    preview("split", "Preview beside the source"),
    preview("preview", "Preview in place of the source"),
    toggle("vim", "Vim keys", vimKeys),
    toggle("wordWrap", "Word wrap", wordWrap, ["Alt+Z"]),
    toggle("formatOnSave", "Format on save", formatOnSave),
    resize("larger", "Larger font", () => fontSize.value + 1),
    resize("smaller", "Smaller font", () => fontSize.value - 1),
    resize("usualSize", "Reset the font size", () => FONT_SIZE.usual),
    ...LINE_ENDS.map(
      ([label, line_end]): Command => ({
        id: `editor.${label}`,
        title: `Editor: End lines with ${label}`,
        when: (model) => fileOnShow(model)?.state.readOnly === false,
        run(model) {
          const file = fileOnShow(model);
          return file && convert(file, { type: "set_format", line_end });
        },
      }),
    ),
  ],
  keyHints: {
    Editor: {
      "Select every match": "Mod+Shift+L",
      "Add a cursor": "Alt+Click",
      "Select a column": "Alt+Shift+Drag",
      "Leave the editor": "Esc Tab",
    },
  },
} satisfies Contributions;
