import type { Naming } from "./explorer";
import type { Entry, Listing } from "./listing";
import { join } from "./paths";
import type { TreeRow } from "./RowTree";

/** A line of the tree. Its id is its path; the other kinds use names that no file can have. */
export type Row = TreeRow & ({ kind: "entry"; entry: Entry } | { kind: "new" | "note" });

export function newRowId(folder: string): string {
  return join(folder, "\0new");
}

/** The open folders as one list. */
export function flatten(
  root: string,
  listings: ReadonlyMap<string, Listing>,
  expanded: string[],
  naming: Naming | null,
): Row[] {
  const rows: Row[] = [];
  const open = new Set(expanded);

  function add(folder: string, level: number) {
    const listing = listings.get(folder);
    const entries = listing?.entries ?? [];
    const alone = { level, position: 1, siblings: 1 };
    const isAdding = naming?.path === folder && naming.action !== "rename";
    if (isAdding) rows.push({ ...alone, kind: "new", id: newRowId(folder), label: "New" });
    if (listing?.note || (entries.length === 0 && !isAdding)) {
      const label = listing ? (listing.note ?? "Empty") : "Loading…";
      rows.push({ ...alone, kind: "note", id: join(folder, "\0note"), label });
    }
    entries.forEach((entry, index) => {
      const expanded = entry.isFolder ? open.has(entry.path) : undefined;
      rows.push({
        kind: "entry",
        entry,
        id: entry.path,
        label: entry.name,
        level,
        position: index + 1,
        siblings: entries.length,
        expanded,
      });
      if (expanded) add(entry.path, level + 1);
    });
  }

  add(root, 0);
  return rows;
}
