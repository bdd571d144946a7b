import { toggleComment } from "@codemirror/commands";
import { foldAll, unfoldAll } from "@codemirror/language";
import { gotoLine, openSearchPanel, selectSelectionMatches } from "@codemirror/search";

/** What the palette can do in a view. It is apart so that CodeMirror loads only with a file. */
export const VIEW_COMMANDS = {
  goToLine: gotoLine,
  find: openSearchPanel,
  selectMatches: selectSelectionMatches,
  toggleComment,
  foldAll,
  unfoldAll,
};
