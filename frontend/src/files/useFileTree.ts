import {
  buildProxiedInstance,
  type FeatureImplementation,
  hotkeysCoreFeature,
  syncDataLoaderFeature,
  type TreeInstance,
  type Updater,
} from "@headless-tree/core";
import { useTree } from "@headless-tree/react";
import { useState } from "react";
import { useStore } from "../workbench/store";
import { type Entry, isFolder } from "./api";
import type { Explorer } from "./explorer";
import { baseName, HOME, join, parentOf } from "./paths";

/** A line of the tree. Its id is its path; the other kinds use names that no file can have. */
export type Row =
  { kind: "entry"; entry: Entry } | { kind: "new" } | { kind: "note"; text: string };

const NEW = "\0new";
const NOTE = "\0note";

export function newRowId(folder: string): string {
  return join(folder, NEW);
}

/**
 * Rows come and go as they scroll and as files change, so the DOM's focus stays on the tree and
 * `aria-activedescendant` names the row.
 */
const focusStaysOnTree: FeatureImplementation = { treeInstance: { updateDomFocus: () => {} } };

/** Flattens the explorer's folders into rows, with the arrow keys and ARIA of a tree. */
export function useFileTree(explorer: Explorer): TreeInstance<Row> {
  const { listings, expanded, selected, naming } = useStore(explorer);

  function getChildren(folder: string): string[] {
    const listing = listings.get(folder);
    const paths = [...(listing?.entries.keys() ?? [])];
    if (naming?.path === folder && naming.action !== "rename") return [newRowId(folder), ...paths];
    return paths.length > 0 ? paths : [join(folder, NOTE)];
  }

  function getItem(id: string): Row {
    const entry = explorer.entry(id);
    if (entry) return { kind: "entry", entry };
    if (baseName(id) === NEW) return { kind: "new" };
    const listing = listings.get(parentOf(id));
    return { kind: "note", text: listing ? (listing.error ?? "Empty") : "Loading…" };
  }

  const shown = selected !== null && (explorer.entry(selected) || baseName(selected) === NOTE);
  const tree = useTree<Row>({
    rootItemId: HOME,
    dataLoader: { getItem, getChildren },
    state: { expandedItems: expanded, focusedItem: shown ? selected : null },
    setExpandedItems: (next) => explorer.setExpanded(resolve(next, expanded)),
    setFocusedItem: (next) => explorer.select(resolve(next, selected)),
    getItemName: (item) => {
      const row = item.getItemData();
      return row.kind === "note" ? row.text : row.kind === "new" ? "New" : row.entry.name;
    },
    isItemFolder: (item) => {
      const row = item.getItemData();
      return row.kind === "entry" && isFolder(row.entry);
    },
    // Cheap items, for folders of tens of thousands of files.
    instanceBuilder: buildProxiedInstance,
    features: [syncDataLoaderFeature, hotkeysCoreFeature, focusStaysOnTree],
  });

  const [built, setBuilt] = useState({ listings, naming });
  if (built.listings !== listings || built.naming !== naming) {
    setBuilt({ listings, naming });
    tree.scheduleRebuildTree();
  }
  return tree;
}

function resolve<Value>(updater: Updater<Value>, current: Value): Value {
  return updater instanceof Function ? updater(current) : updater;
}
