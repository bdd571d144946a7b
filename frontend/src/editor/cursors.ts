import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { colourOf } from "./colours";
import type { Range } from "./sync/replica";

export interface Cursor {
  name: string;
  /** The main one comes first. */
  ranges: Range[];
}

class Caret extends WidgetType {
  constructor(
    readonly name: string,
    readonly at: number,
    readonly label: "above" | "below" | "none",
  ) {
    super();
  }

  /** One that has moved is drawn anew, which shows its name again. */
  override eq({ name, at, label }: Caret): boolean {
    return name === this.name && at === this.at && label === this.label;
  }

  toDOM(): HTMLElement {
    const caret = document.createElement("span");
    caret.className = "cm-colleague";
    caret.ariaHidden = "true";
    // Drawn by CSS, so that the name is never part of the text.
    Object.assign(caret.dataset, { name: this.name, label: this.label });
    caret.style.setProperty("--person", colourOf(this.name));
    return caret;
  }
}

function decorate(cursors: Cursor[], doc: Text): DecorationSet {
  const marks = cursors.flatMap(({ name, ranges }) =>
    ranges.flatMap(({ anchor, head }, index) => {
      const label = index > 0 ? "none" : head <= doc.line(1).to ? "below" : "above";
      const caret = Decoration.widget({ widget: new Caret(name, head, label), side: 1 });
      if (anchor === head) return [caret.range(head)];
      const attributes = { style: `--person: ${colourOf(name)}` };
      const selection = Decoration.mark({ class: "cm-colleagueSelection", attributes });
      return [caret.range(head), selection.range(Math.min(anchor, head), Math.max(anchor, head))];
    }),
  );
  return Decoration.set(marks, true);
}

export const setCursors = StateEffect.define<Cursor[]>();

/** Other people's cursors and selections. */
export const remoteCursors = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    const news = effects.find((effect) => effect.is(setCursors));
    return news ? decorate(news.value, newDoc) : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
