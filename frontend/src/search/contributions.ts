import { Search } from "lucide-react";
import { lazy } from "react";
import type { Contributions } from "../workbench/registry";
import { showSearch } from "./actions";

/** What is selected in the editor, if it is part of one line. */
function selected(): { query?: string } {
  const query = document.activeElement?.closest(".cm-content") && getSelection()?.toString();
  return query && !query.includes("\n") ? { query } : {};
}

export default {
  sideViews: [
    { name: "Search", icon: Search, order: 20, View: lazy(() => import("./SearchPanel")) },
  ],
  commands: [
    {
      id: "search.find",
      title: "Search: Find in files",
      keys: ["Mod+Shift+F"],
      run: (model) => showSearch(model, selected()),
    },
    {
      id: "search.replace",
      title: "Search: Replace in files",
      keys: ["Mod+Shift+H"],
      when: ({ session }) => session.canEdit,
      run: (model) => showSearch(model, { ...selected(), replacing: true }),
    },
  ],
} satisfies Contributions;
