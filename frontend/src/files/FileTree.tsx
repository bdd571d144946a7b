import { type KeyboardEvent, useMemo, useRef } from "react";
import { openFile, showFile } from "../editor/actions";
import { useArea } from "../workbench/focus";
import { hasModifier } from "../workbench/keys";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { deleteForGood, moveToTrash, paste, undo } from "./actions";
import { FileRow } from "./FileRow";
import { menuItems } from "./menu";
import { isWithin } from "./paths";
import { type Reach, RowTree } from "./RowTree";
import { flatten, newRowId, type Row } from "./rows";
import { useDragging } from "./useDragging";

export function FileTree() {
  const model = useModel();
  const { explorer } = model;
  const { usable, canEdit } = useSession();
  const { root, listings, expanded, naming, selected, selection, clipboard } = useStore(explorer);
  const { marks } = useStore(model.git);
  const rows = useMemo(
    () => flatten(root, listings, expanded, naming),
    [root, listings, expanded, naming],
  );
  const tree = useRef<HTMLDivElement>(null);
  const changeable = usable && canEdit;
  const dragging = useDragging(model, changeable);
  // A name that is being typed keeps the keyboard.
  useArea("files", true, {
    focus: () => (tree.current?.querySelector("input") ?? tree.current)?.focus(),
  });

  function onCursor(row: Row | null, reach: Reach) {
    if (!row || reach === "only") return explorer.select(row?.id ?? null);
    const chosen = new Set(selection);
    if (reach === "range") {
      const to = rows.indexOf(row);
      const anchor = rows.findIndex(({ id }) => id === explorer.anchor);
      const from = anchor < 0 ? to : anchor;
      const range = rows.slice(Math.min(from, to), Math.max(from, to) + 1);
      return explorer.select(
        row.id,
        range.map(({ id }) => id),
      );
    }
    if (reach === "toggle") {
      explorer.anchor = row.id;
      if (!chosen.delete(row.id)) chosen.add(row.id);
    }
    explorer.select(row.id, chosen);
  }

  function onKey(event: KeyboardEvent, row: Row | undefined): boolean {
    const { shiftKey, altKey, metaKey } = event;
    const modified = hasModifier(event.nativeEvent) && !shiftKey && !altKey;
    const key = modified ? `Mod-${event.key.toLowerCase()}` : event.key;
    const targets = () => explorer.targets(selection.size > 0 ? null : row?.id);
    if (key === "Mod-a")
      explorer.select(
        selected,
        rows.map(({ id }) => id),
      );
    else if (key === "Escape" && (clipboard || selection.size > 1)) {
      explorer.setClipboard([]);
      explorer.select(selected);
    } else if (!changeable) return false;
    else if (key === "F2" && row?.kind === "entry")
      explorer.setNaming({ action: "rename", path: row.id });
    else if (key === "Delete" || (metaKey && event.key === "Backspace"))
      void (shiftKey ? deleteForGood : moveToTrash)(model, targets());
    else if (key === "Mod-c" || key === "Mod-x") explorer.setClipboard(targets(), key === "Mod-x");
    else if (key === "Mod-v") void paste(model, explorer.folderAt(selected));
    else if (key === "Mod-z") void undo(model);
    else return false;
    return true;
  }

  const named = naming && (naming.action === "rename" ? naming.path : newRowId(naming.path));
  return (
    <RowTree
      ref={tree}
      label="Files"
      className="file-tree"
      rows={rows}
      cursor={selected}
      wanted={named ?? selected}
      selection={selection}
      data-usable={usable}
      data-dropping={dragging.folder === root}
      {...dragging.treeProps}
      onCursor={onCursor}
      onExpand={({ id }, open) =>
        explorer.setExpanded(open ? [...expanded, id] : expanded.filter((path) => path !== id))
      }
      onOpen={(row, stay) => row.kind === "entry" && (stay ? showFile : openFile)(model, row.id)}
      onKey={onKey}
      menu={(row) => (usable ? menuItems(model, row?.kind === "entry" ? row.id : null) : [])}
      rowProps={(row) => ({
        draggable: changeable && row.kind === "entry" && !naming,
        "aria-description": marks.get(row.id),
        "data-path": row.id,
        "data-kind": row.kind,
        "data-mark": marks.get(row.id),
        "data-dimmed": row.label.startsWith("."),
        "data-cut": clipboard?.cut && clipboard.paths.has(row.id),
        "data-dropping": dragging.folder !== null && isWithin(row.id, dragging.folder),
      })}
    >
      {(row) => <FileRow row={row} naming={naming} mark={marks.get(row.id)} />}
    </RowTree>
  );
}
