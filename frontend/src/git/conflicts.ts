import { type Range, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

/** The numbers of a conflict's marker lines. `base` is `middle` unless the ancestor is shown. */
interface Conflict {
  start: number;
  base: number;
  middle: number;
  end: number;
}

const MARKER = /^([<|=>])\1{6}( |$)/;
const MOST_LINES = 50_000;
const CHOICES = { current: "Keep current", incoming: "Keep incoming", both: "Keep both" };

function findConflicts(doc: Text): Conflict[] {
  const found: Conflict[] = [];
  let open: Partial<Conflict> = {};
  let number = 0;
  for (const line of doc.lines > MOST_LINES ? [] : doc.iterLines()) {
    number++;
    const sign = MARKER.exec(line)?.[1];
    const { start, base, middle } = open;
    if (sign === "<") open = { start: number };
    else if (sign === "|" && start && !middle) open.base = number;
    else if (sign === "=" && start && !middle) open.middle = number;
    else if (sign === ">" && start && middle) {
      found.push({ start, base: base ?? middle, middle, end: number });
      open = {};
    }
  }
  return found;
}

function settle(view: EditorView, at: number, choice: string): void {
  const { doc } = view.state;
  const conflict = findConflicts(doc).find(({ start }) => start === doc.lineAt(at).number);
  if (!conflict || view.state.readOnly) return;
  const { start, base, middle, end } = conflict;
  const lines = (first: number, last: number) => ({
    from: doc.line(first).from,
    to: Math.min(doc.line(last).to + 1, doc.length),
  });
  const changes =
    choice === "current"
      ? [lines(start, start), lines(base, end)]
      : choice === "incoming"
        ? [lines(start, middle), lines(end, end)]
        : [lines(start, start), lines(base, middle), lines(end, end)];
  view.dispatch({ changes, selection: { anchor: doc.line(start).from }, userEvent: "delete" });
  view.focus();
}

class Choices extends WidgetType {
  override eq(): boolean {
    return true;
  }

  toDOM(view: EditorView): HTMLElement {
    const bar = Object.assign(document.createElement("div"), { className: "conflict-choices" });
    for (const [choice, textContent] of view.state.readOnly ? [] : Object.entries(CHOICES)) {
      const onclick = () => settle(view, view.posAtDOM(bar), choice);
      const fields = { type: "button", className: "button small", textContent, onclick };
      bar.append(Object.assign(document.createElement("button"), fields));
    }
    return bar;
  }
}

const choices = Decoration.widget({ widget: new Choices(), block: true, side: -1 });

function decorate(doc: Text): DecorationSet {
  const ranges: Range<Decoration>[] = [];
  for (const { start, base, middle, end } of findConflicts(doc)) {
    ranges.push(choices.range(doc.line(start).from));
    for (let number = start; number <= end; number++) {
      const side = number < base ? "current" : number > middle ? "incoming" : "base";
      const edge = number === start || number === end ? " conflict-edge" : "";
      ranges.push(
        Decoration.line({ class: `conflict-${side}${edge}` }).range(doc.line(number).from),
      );
    }
  }
  return Decoration.set(ranges, true);
}

/** Tints the two sides of each merge conflict, and puts buttons above it that settle it. */
export const conflictMarkers = StateField.define<DecorationSet>({
  create: ({ doc }) => decorate(doc),
  update(old, { docChanged, changes, newDoc }) {
    if (!docChanged) return old;
    // Ordinary typing in a file with no conflict must not read the whole of it.
    let mayHaveOne = old.size > 0;
    changes.iterChangedRanges((_, __, from, to) => {
      mayHaveOne ||= /[<=>]{7}/.test(newDoc.sliceString(Math.max(from - 7, 0), to + 7));
    });
    return mayHaveOne ? decorate(newDoc) : old;
  },
  provide: (field) => EditorView.decorations.from(field),
});
