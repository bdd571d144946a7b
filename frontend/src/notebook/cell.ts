import { Store } from "../workbench/store";
import type { CellEditor } from "./cellEditor";
import type { Bundle, CellChange, CellType, Output, OutputsChange, WholeCell } from "./protocol";
import { Source } from "./source";

interface CellState {
  type: CellType;
  text: string;
  count: number | null;
  outputs: Output[];
  attachments: Record<string, Bundle> | null;
  /** Whether a Markdown cell shows its source. */
  unrendered: boolean;
  /** These two start from the cell's metadata, and then belong to this page alone. */
  collapsed: boolean;
  scrolled: boolean;
}

export function newCellId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** One cell. It is a store of its own, so that output or typing redraws no other. */
export class Cell extends Store<CellState> {
  readonly id: string;
  readonly source: Source;
  /** Made when the cell first comes near the screen. It holds the cursor and the undo history. */
  editor: CellEditor | null = null;

  constructor(whole: WholeCell, stored = whole.source) {
    const jupyter = whole.metadata?.jupyter as Bundle | undefined;
    super({
      ...fieldsOf(whole),
      text: whole.source,
      unrendered: false,
      collapsed: jupyter?.outputs_hidden === true,
      scrolled: whole.metadata?.scrolled !== false,
    });
    this.id = whole.id;
    this.source = new Source(whole.source, stored, (changes) => {
      this.editor?.applyMerge(changes);
      this.update({ text: this.source.text });
    });
  }

  static create(type: CellType, source = ""): Cell {
    return new Cell({ id: newCellId(), cell_type: type, source }, "");
  }

  replace(whole: WholeCell): void {
    this.source.receive(whole.source);
    this.update(fieldsOf(whole));
  }

  change({ source, execution_count: count, outputs }: CellChange): void {
    if (source !== undefined) this.source.receive(source);
    if (count !== undefined) this.update({ count });
    if (outputs) this.update({ outputs: changed(this.state.outputs, outputs) });
  }

  typed(text: string): void {
    this.source.text = text;
    this.update({ text });
  }

  show(view: Partial<Pick<CellState, "type" | "unrendered" | "collapsed" | "scrolled">>): void {
    this.update(view);
  }
}

function fieldsOf(whole: WholeCell) {
  return {
    type: whole.cell_type,
    count: typeof whole.execution_count === "number" ? whole.execution_count : null,
    outputs: whole.outputs ?? [],
    attachments: whole.attachments ?? null,
  };
}

function changed(outputs: Output[], { length, set = {}, tails = {} }: OutputsChange): Output[] {
  const next = outputs.slice(0, length);
  for (const [index, output] of Object.entries(set)) next[Number(index)] = output;
  for (const [index, tail] of Object.entries(tails)) {
    const stream = next[Number(index)];
    if (stream?.output_type !== "stream") continue;
    const kept = stream.text.slice(0, stream.text.lastIndexOf("\n") + 1);
    next[Number(index)] = { ...stream, text: kept + tail };
  }
  return next;
}
