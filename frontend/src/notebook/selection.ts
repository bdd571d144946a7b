import { Store } from "../workbench/store";
import type { Cell } from "./cell";

interface SelectionState {
  active: Cell | null;
  /** The other end of a selection of several cells. */
  anchor: Cell | null;
  /** Edit mode, as opposed to command mode. */
  editing: boolean;
  /** A new one asks the view to give the active cell the keyboard, and perhaps to scroll to it. */
  summons: { reveal: boolean };
}

/** Which cells the commands act on. */
export class Selection extends Store<SelectionState> {
  #cells: Cell[] = [];

  constructor() {
    super({ active: null, anchor: null, editing: false, summons: { reveal: false } });
  }

  /** The positions of the first selected cell, and of the one after the last. */
  get range(): [number, number] {
    const { active, anchor } = this.state;
    if (!active) return [0, 0];
    const ends = [active, anchor ?? active].map((cell) => this.#cells.indexOf(cell));
    return [Math.min(...ends), Math.max(...ends) + 1];
  }

  get cells(): Cell[] {
    return this.#cells.slice(...this.range);
  }

  /** Selects from `anchor` to `active`, in command mode. */
  select(active: Cell | undefined, anchor: Cell | null = null): void {
    if (active) this.update({ active, anchor, editing: false, summons: { reveal: true } });
  }

  extendTo(cell: Cell | undefined): void {
    this.select(cell, this.state.anchor ?? this.state.active);
  }

  edit(active: Cell | null | undefined): void {
    if (!active) return;
    active.show({ unrendered: true });
    this.update({ active, anchor: null, editing: true, summons: { reveal: true } });
  }

  /** Records where a click or the Tab key has already put the keyboard. */
  note(active: Cell, editing: boolean): void {
    if (editing) active.show({ unrendered: true });
    this.update({ active, anchor: null, editing });
  }

  leaveEditor(): void {
    this.update({ editing: false });
  }

  summon(): void {
    this.update({ summons: { reveal: true } });
  }

  /** Like `summon`, but leaves the screen where it is. */
  refocus(): void {
    this.update({ summons: { reveal: false } });
  }

  neighbour(step: number): Cell | undefined {
    const { active } = this.state;
    return active ? this.#cells[this.#cells.indexOf(active) + step] : undefined;
  }

  /** Keeps up with a new list of cells. The next cell takes over from one that is gone. */
  follow(cells: Cell[]): void {
    const { active, anchor } = this.state;
    const later = active ? this.#cells.slice(this.#cells.indexOf(active)) : cells;
    const present = new Set(cells);
    this.#cells = cells;
    if (anchor && !present.has(anchor)) this.update({ anchor: null });
    if (active && present.has(active)) return;
    const heir = later.find((cell) => present.has(cell)) ?? cells.at(-1) ?? null;
    this.update({ active: heir, anchor: null, editing: false });
  }
}
