import { Cell } from "./cell";
import type { Notebook } from "./notebook";
import type { CellType } from "./protocol";
import type { Unsent } from "./source";
import { insert } from "./structure";

/** Typing that has outlived its cell or its page. */
export interface CellDraft extends Unsent {
  id: string;
  type: CellType;
  index: number;
}

export function draftOf(cell: Cell, cells: Cell[]): CellDraft {
  return { ...cell.source.unsent, id: cell.id, type: cell.state.type, index: cells.indexOf(cell) };
}

/** Merges a draft into its cell, or else into a new one in the same place. Returns that cell. */
export function recover(notebook: Notebook, draft: CellDraft): Cell {
  const { cells } = notebook.state;
  const inPlace = cells[draft.index];
  const known = [draft.base || null, ...draft.doubtful, draft.text];
  // The cells of a file without ids get new ones each time that it is opened.
  const cell =
    cells.find(({ id }) => id === draft.id) ??
    (known.includes(inPlace?.source.text ?? "") ? inPlace : undefined);
  if (cell) {
    cell.source.recover(draft);
    notebook.edited(cell);
    return cell;
  }
  const heir = Cell.create(draft.type, draft.text);
  insert(notebook, [heir], Math.min(draft.index, cells.length));
  return heir;
}
