/** Adding, removing and rearranging cells. Most show at once, so that the next key finds them. */

import { hasCode } from "../api/client";
import { Cell, newCellId } from "./cell";
import type { Notebook } from "./notebook";
import { type CellType, type NewCell, toCodePoints } from "./protocol";

interface Copied {
  from: Cell;
  type: CellType;
  text: string;
}

/** Shared by all notebooks on the page. */
let clipboard: { notebook: Notebook; cells: Copied[] } | null = null;

export const idsOf = (cells: Cell[]) => cells.map(({ id }) => id);

/** Puts `ids` after the last of `above` that is still there. */
function placed(order: string[], ids: string[], above: string[]): string[] {
  const rest = order.filter((id) => !ids.includes(id));
  const after = above.findLast((id) => rest.includes(id));
  return rest.toSpliced(after ? rest.indexOf(after) + 1 : 0, 0, ...ids);
}

/** `originals` are cells of this notebook whose outputs and metadata the new ones should have. */
export function insert(
  notebook: Notebook,
  cells: Cell[],
  index: number,
  originals: (string | undefined)[] = [],
): void {
  const ids = idsOf(cells);
  const above = idsOf(notebook.state.cells.slice(0, index));
  const plain = cells.map(({ id, state, source }) => ({
    id,
    cell_type: state.type,
    source: source.base,
  }));
  const copies = plain.map((cell, at): NewCell => {
    const original = originals[at];
    return original ? { id: cell.id, copy_of: original } : cell;
  });
  const request = (cells: NewCell[]) => {
    const after = above.findLast((id) => notebook.holds(id)) ?? null;
    return notebook.request({ type: "insert", after, cells });
  };
  const send = async () => {
    if (ids.some((id) => notebook.holds(id))) return;
    await request(copies).catch((error) => {
      if (!hasCode(error, "cell_not_found")) throw error;
      return request(plain);
    });
  };
  const reorder = (order: string[]) => placed(order, ids, above);
  notebook.change({ failure: "Could not add a cell", repeatable: true, send, reorder }, cells);
}

export function addCell(notebook: Notebook, index: number, type: CellType = "code"): Cell {
  const cell = Cell.create(type);
  insert(notebook, [cell], index);
  return cell;
}

export function remove(notebook: Notebook): void {
  const ids = idsOf(notebook.selection.cells);
  notebook.change({
    failure: "Could not delete",
    repeatable: true,
    reorder: (order) => order.filter((id) => !ids.includes(id)),
    send: async () => {
      const cells = ids.filter((id) => notebook.holds(id));
      if (cells.length > 0) await notebook.request({ type: "delete", cells });
    },
  });
  notebook.selection.summon();
}

/** Moves the selected cells to the gap before the cell that is now at `index`. */
export function move(notebook: Notebook, index: number): void {
  const { selection, state } = notebook;
  const [first, end] = selection.range;
  if (index < 0 || index > state.cells.length || (index >= first && index <= end)) return;
  const cells = idsOf(selection.cells);
  const above = idsOf(state.cells.slice(0, index)).filter((id) => !cells.includes(id));
  notebook.change({
    failure: "Could not move",
    repeatable: true,
    reorder: (order) => placed(order, cells, above),
    send: () => {
      const after = above.findLast((id) => notebook.holds(id)) ?? null;
      return notebook.request({ type: "move", cells, after });
    },
  });
  selection.summon();
}

export function setType(notebook: Notebook, type: CellType): void {
  const cells = notebook.selection.cells.filter(({ state }) => state.type !== type);
  if (cells.length === 0) return;
  notebook.change({
    failure: "Could not change the cell's type",
    repeatable: true,
    send: () => notebook.request({ type: "set_type", cells: idsOf(cells), cell_type: type }),
  });
  for (const cell of cells) cell.show({ type, unrendered: true });
}

export function copy(notebook: Notebook): void {
  const cells = notebook.selection.cells.map((from) => ({ from, ...from.state }));
  clipboard = { notebook, cells };
}

export function canPaste(): boolean {
  return clipboard !== null;
}

export function paste(notebook: Notebook, index: number): void {
  if (clipboard) insertCopies(notebook, index, clipboard.cells, clipboard.notebook === notebook);
}

export function duplicate(notebook: Notebook): void {
  const { cells, range } = notebook.selection;
  const copied = cells.map((from) => ({ from, ...from.state }));
  insertCopies(notebook, range[1], copied, true);
}

function insertCopies(notebook: Notebook, index: number, copied: Copied[], own: boolean): void {
  const cells = copied.map(({ type, text }) => Cell.create(type, text));
  // The sandbox copies a cell as it is now, which will not do if it has changed since.
  const originals = copied.map(({ from, type, text }) => {
    const { state } = notebook.cell(from.id) ?? from;
    return own && state.text === text && state.type === type ? from.id : undefined;
  });
  insert(notebook, cells, index, originals);
  notebook.selection.select(cells.at(-1), cells[0]);
}

export function split(notebook: Notebook): void {
  const { selection } = notebook;
  const cell = selection.state.active;
  if (!cell) return;
  const at = toCodePoints(cell.source.text, cell.editor?.cursor ?? 0);
  const id = newCellId();
  notebook.change({
    failure: "Could not split the cell",
    send: async () => {
      await notebook.request({ type: "split", cell: cell.id, at, new: id });
      if (selection.state.active === cell) selection.edit(notebook.cell(id));
    },
  });
}

/** Merges the selected cells. One alone is merged with its neighbour above (-1) or below (1). */
export function merge(notebook: Notebook, side: 1 | -1): void {
  const { selection } = notebook;
  const neighbour = selection.neighbour(side);
  let { cells } = selection;
  if (cells.length === 1 && neighbour) cells = cells.toSpliced(side > 0 ? 1 : 0, 0, neighbour);
  const [first, ...rest] = idsOf(cells);
  if (!first || rest.length === 0) return;
  selection.select(cells[0]);
  notebook.change({
    failure: "Could not merge",
    reorder: (order) => order.filter((id) => !rest.includes(id)),
    send: () => notebook.request({ type: "merge", cells: [first, ...rest] }),
  });
}

/** Undoes or redoes, and selects the cells that this brings back. */
export function travel(notebook: Notebook, type: "undo" | "redo"): void {
  void notebook.services.session.use();
  notebook.outbox.add({
    failure: `Could not ${type}`,
    send: async () => {
      if (!notebook.state.status?.[`can_${type}`]) return;
      const before = new Set(notebook.state.cells);
      await notebook.request({ type });
      const back = notebook.state.cells.filter((cell) => !before.has(cell));
      if (!notebook.selection.state.editing) notebook.selection.select(back.at(-1), back[0]);
    },
  });
}

export function clearOutputs(notebook: Notebook, cells: Cell[]): void {
  notebook.change({
    failure: "Could not clear the outputs",
    repeatable: true,
    send: () => notebook.request({ type: "clear_outputs", cells: idsOf(cells) }),
  });
}

export function makeHeading(notebook: Notebook, level: number): void {
  setType(notebook, "markdown");
  for (const cell of notebook.selection.cells) {
    const { text } = cell.source;
    cell.source.recover({
      base: text,
      doubtful: [],
      text: text.replace(/^(#+ *)?/, `${"#".repeat(level)} `),
    });
    notebook.edited(cell);
  }
}
