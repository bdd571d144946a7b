import { type DragEvent, useState } from "react";
import type { Cell } from "./cell";
import type { Notebook } from "./notebook";
import { move } from "./structure";

const CELLS = "application/x-forkyard-cells";
let source: Notebook | null = null;

/** Drags the selected cells, or `cell` alone if it is not one of them. */
export function startDrag(notebook: Notebook, cell: Cell, event: DragEvent<HTMLElement>): void {
  if (!notebook.selection.cells.includes(cell)) notebook.selection.note(cell, false);
  source = notebook;
  event.dataTransfer.setData(CELLS, cell.id);
  event.dataTransfer.effectAllowed = "move";
  const input = event.currentTarget.parentElement?.querySelector(".cell-input");
  if (input) event.dataTransfer.setDragImage(input, 0, 0);
}

/** `gap` is the position of the cell that the dragged ones would land before. */
export function useCellDrop(notebook: Notebook) {
  const [gap, setGap] = useState<number | null>(null);
  const isOurs = (event: DragEvent) =>
    source === notebook && event.dataTransfer.types.includes(CELLS);

  function gapAt({ currentTarget, clientY }: DragEvent<HTMLElement>): number {
    const cells = [...currentTarget.querySelectorAll(":scope > .cell")];
    const below = cells.findIndex((cell) => {
      const { top, height } = cell.getBoundingClientRect();
      return clientY < top + height / 2;
    });
    return below < 0 ? cells.length : below;
  }

  const dropHandlers = {
    onDragOver(event: DragEvent<HTMLElement>) {
      if (!isOurs(event)) return;
      event.preventDefault();
      setGap(gapAt(event));
    },
    onDropCapture(event: DragEvent<HTMLElement>) {
      if (!isOurs(event)) return;
      event.preventDefault();
      event.stopPropagation();
      move(notebook, gapAt(event));
      setGap(null);
    },
    onDragEnd: () => setGap(null),
  };
  return { gap, dropHandlers };
}
