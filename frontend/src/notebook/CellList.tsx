import { Plus } from "lucide-react";
import {
  type KeyboardEvent,
  type RefObject,
  startTransition,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { Button } from "../ui/Button";
import { useStore } from "../workbench/store";
import { type Activity, CellView, elementId } from "./CellView";
import { useCellDrop } from "./dragging";
import { handleKey } from "./keys";
import type { NotebookProps } from "./NotebookView";
import type { Notebook } from "./notebook";
import type { CellType, Status } from "./protocol";
import { addCell } from "./structure";

const BATCH = 12;
const BATCH_PAUSE_MS = 30;

export function CellList({ notebook, place, status }: NotebookProps & { status: Status }) {
  const { selection } = notebook;
  const { cells, aboutToRun, connected, lineNumbers, readOnly } = useStore(notebook);
  const { active, editing } = useStore(selection);
  const ref = useRef<HTMLDivElement>(null);
  const drawn = useGradualCount(cells.length);
  const { gap, dropHandlers } = useCellDrop(notebook);
  useKeptScroll(notebook, ref);
  useKeyboard(notebook, ref);

  const [first, end] = selection.range;
  const waiting = new Set([...(connected ? status.queued : []), ...aboutToRun]);
  const activityOf = (id: string): Activity => {
    if (connected && status.running === id) return "running";
    return waiting.has(id) ? "queued" : null;
  };

  function onKey(event: KeyboardEvent, inEditor: boolean) {
    if (!handleKey(notebook, event.nativeEvent, inEditor)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** The editor sees a key first, so that Escape closes its list of completions before all else. */
  function onKeyDown(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    if (event.defaultPrevented) return;
    if (target.closest(".cm-editor, input")) onKey(event, true);
    else if (event.key !== "Enter" || !target.closest("button, a, summary")) onKey(event, false);
  }

  const add = (type: CellType) => () => selection.edit(addCell(notebook, cells.length, type));

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for forms.
    <div
      ref={ref}
      className="notebook-cells"
      role="group"
      aria-label="Cells"
      aria-activedescendant={active ? elementId(active) : undefined}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the keys of command mode.
      tabIndex={0}
      data-anchors
      data-dragging={gap !== null || undefined}
      onKeyDown={onKeyDown}
      onKeyDownCapture={(event) => {
        // The editor would take these for a new line, and for undo.
        const taken = event.shiftKey && ["Enter", "_"].includes(event.key);
        if (taken && (event.target as HTMLElement).closest(".cm-editor")) onKey(event, true);
      }}
      onFocus={({ target }) => target.closest(".cm-editor") || selection.leaveEditor()}
      {...dropHandlers}
    >
      {cells.map((cell, index) => (
        <CellView
          key={cell.id}
          notebook={notebook}
          place={place}
          cell={cell}
          mode={cell !== active ? null : editing ? "edit" : "command"}
          selected={end - first > 1 && index >= first && index < end}
          activity={activityOf(cell.id)}
          input={status.input?.cell === cell.id ? status.input : null}
          language={status.kernel.language || "python"}
          numbered={lineNumbers}
          readOnly={readOnly}
          drawn={index < drawn}
          dropBefore={gap === index}
        />
      ))}
      {!readOnly && (
        <div className="notebook-end" data-drop={gap === cells.length}>
          <Button small variant="ghost" icon={Plus} aria-label="Add code" onClick={add("code")}>
            Code
          </Button>
          <Button
            small
            variant="ghost"
            icon={Plus}
            aria-label="Add Markdown"
            onClick={add("markdown")}
          >
            Markdown
          </Button>
        </div>
      )}
    </div>
  );
}

/** Cells off the screen are drawn a few at a time, so a long notebook opens at once. */
function useGradualCount(total: number): number {
  const [count, setCount] = useState(BATCH);
  useEffect(() => {
    if (count >= total) return;
    const timer = setTimeout(() => startTransition(() => setCount(count + BATCH)), BATCH_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [count, total]);
  return count;
}

function useKeptScroll(notebook: Notebook, ref: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const list = ref.current;
    if (!list) return;
    const elements = () => [...list.querySelectorAll<HTMLElement>(":scope > .cell")];
    const kept = elements().find(({ id }) => id === notebook.scroll?.cell);
    if (kept) list.scrollTop = kept.offsetTop + (notebook.scroll?.offset ?? 0);
    return () => {
      const top = elements().findLast(({ offsetTop }) => offsetTop <= list.scrollTop);
      notebook.scroll = top ? { cell: top.id, offset: list.scrollTop - top.offsetTop } : null;
    };
  }, [notebook, ref]);
}

/** Answers the selection's calls. It does so before the next key can arrive, so none goes astray. */
function useKeyboard(notebook: Notebook, ref: RefObject<HTMLElement | null>): void {
  const { selection } = notebook;
  const { summons } = useStore(selection);
  const answered = useRef(summons);
  const hadFocus = useRef(false);
  // Read before React changes the page: moving or removing an element drops its focus silently.
  hadFocus.current = ref.current?.contains(document.activeElement) ?? false;

  useLayoutEffect(() => {
    const called = answered.current !== summons;
    const dropped = hadFocus.current && document.activeElement === document.body;
    answered.current = summons;
    const { active, editing } = selection.state;
    if (!active || !(called || dropped)) return;
    const reveal = called && summons.reveal;
    if (editing && active.editor) return active.editor.focus(reveal);
    ref.current?.focus({ preventScroll: true });
    const input = ref.current?.querySelector(`#${CSS.escape(elementId(active))} > .cell-input`);
    if (reveal) input?.scrollIntoView({ block: "nearest" });
  });
}
