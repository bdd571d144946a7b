import { Check, Clock, LoaderCircle, Pencil, Play, Square } from "lucide-react";
import { type MouseEvent, memo, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Markdown } from "../markdown/Markdown";
import { IconButton } from "../ui/Button";
import { Menu, type MenuAnchor, MenuButton } from "../ui/Menu";
import { Mounted } from "../workbench/Mounted";
import { useStore } from "../workbench/store";
import type { Cell } from "./cell";
import { CellEditor, type EditorSettings, languageOf } from "./cellEditor";
import { menuOf } from "./commands";
import { startDrag } from "./dragging";
import { markdownHost } from "./files";
import { interrupt, run } from "./kernel";
import type { NotebookProps } from "./NotebookView";
import type { Notebook } from "./notebook";
import { Contained } from "./outputs/Contained";
import { InputPrompt } from "./outputs/InputPrompt";
import { Outputs } from "./outputs/Outputs";
import type { InputRequest } from "./protocol";
import { CommandButton } from "./Toolbar";
import { useNear } from "./useNear";

export type Activity = "running" | "queued" | null;

interface CellProps extends NotebookProps {
  cell: Cell;
  /** Null unless this is the active cell. */
  mode: "edit" | "command" | null;
  /** Whether it is one of several that are selected. */
  selected: boolean;
  activity: Activity;
  input: InputRequest | null;
  language: string;
  numbered: boolean;
  readOnly: boolean;
  /** Whether its turn has come to be drawn, even far from the screen. */
  drawn: boolean;
  dropBefore: boolean;
}

const LABELS: Record<string, string> = { code: "Code cell", markdown: "Markdown cell" };

export const elementId = (cell: Cell) => `cell-${cell.id}`;

export const CellView = memo((props: CellProps) => {
  const { notebook, place, cell, mode, selected, activity, input, numbered, readOnly } = props;
  const { selection } = notebook;
  const { type, text, count, attachments, unrendered } = useStore(cell);
  const ref = useRef<HTMLElement>(null);
  const near = useNear(ref, mode !== null);
  const drawn = props.drawn || near;
  const [menuAt, setMenuAt] = useState<MenuAnchor>();
  const host = useMemo(
    () => markdownHost(notebook, attachments, place.openFile),
    [notebook, attachments, place],
  );
  // A viewer cannot run a cell, which is what renders it again.
  const rendered = type === "markdown" && (readOnly || !unrendered) && mode !== "edit";

  function onMouseDown(event: MouseEvent) {
    const target = event.target as HTMLElement;
    const inGutter = target.closest(".cell-gutter");
    if (target.closest(".cell-actions, .menu")) return;
    if (event.shiftKey && (!mode || inGutter)) {
      event.preventDefault();
      selection.extendTo(cell);
    } else if (selected && (inGutter || event.button === 2)) {
      // This may be the start of a drag, or a menu, for all that are selected.
    } else {
      selection.note(cell, target.closest(".cm-editor") !== null);
    }
  }

  function onContextMenu(event: MouseEvent) {
    // Text, links and images keep the browser's own menu.
    if (event.target !== ref.current && !(event.target as Element).closest(".cell-gutter")) return;
    event.preventDefault();
    setMenuAt({ x: event.clientX, y: event.clientY });
  }

  function source() {
    if (rendered && !text.trim())
      return <p className="muted">Empty.{!readOnly && " Double-click to write."}</p>;
    if (rendered && drawn) {
      return (
        <Contained subject={text}>
          <Markdown source={text} host={host} />
        </Contained>
      );
    }
    if (rendered || !near) return <pre className="cell-placeholder">{`${text}\n`}</pre>;
    const language = languageOf(type, text, props.language);
    return <Editor {...{ notebook, cell, type, language, numbered, readOnly }} />;
  }

  return (
    <article
      ref={ref}
      id={elementId(cell)}
      className="cell"
      aria-label={LABELS[type] ?? "Raw cell"}
      aria-busy={activity !== null}
      data-type={type}
      data-mode={mode ?? undefined}
      data-selected={selected || undefined}
      data-busy={activity ?? undefined}
      data-drop={props.dropBefore}
      onMouseDown={onMouseDown}
      onContextMenu={onContextMenu}
      onFocus={({ target }) => target.closest(".cm-editor") && selection.note(cell, true)}
    >
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the keyboard has its own way to move. */}
      <div
        className="cell-gutter"
        draggable={!readOnly}
        onDragStart={(event) => startDrag(notebook, cell, event)}
      >
        {type === "code" && <Prompt {...{ notebook, cell, count, activity, readOnly }} />}
        {type === "raw" && <span className="cell-count">raw</span>}
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: Enter does the same. */}
      <div
        className="cell-input"
        data-rendered={rendered}
        onDoubleClick={() => rendered && selection.edit(cell)}
      >
        {source()}
      </div>
      {type === "code" && drawn && <Outputs cell={cell} host={host} busy={activity !== null} />}
      {input && !readOnly && <InputPrompt notebook={notebook} request={input} />}
      {mode && !readOnly && <CellActions notebook={notebook} cell={cell} rendered={rendered} />}
      {menuAt && (
        <Menu
          label="Cell actions"
          items={cellMenu(notebook)}
          at={menuAt}
          onClose={() => setMenuAt(undefined)}
        />
      )}
    </article>
  );
});

function Editor(props: EditorSettings & { notebook: Notebook; cell: Cell }) {
  const { notebook, cell, type, language, numbered, readOnly } = props;
  cell.editor ??= new CellEditor(notebook, cell);
  const { editor } = cell;
  useLayoutEffect(
    () => editor.configure({ type, language, numbered, readOnly }),
    [editor, type, language, numbered, readOnly],
  );
  return <Mounted view={editor} />;
}

type PromptProps = Pick<CellProps, "notebook" | "cell" | "activity" | "readOnly"> & {
  count: number | null;
};

/** The execution count, which turns into a button under the pointer. */
function Prompt({ notebook, cell, count, activity, readOnly }: PromptProps) {
  return (
    <>
      <span className="cell-count">
        {activity === "running" && <LoaderCircle size={14} role="img" aria-label="Running" />}
        {activity === "queued" && <Clock size={14} role="img" aria-label="Waiting to run" />}
        {!activity && `[${count ?? " "}]`}
      </span>
      {!readOnly && (
        <IconButton
          small
          className="cell-run"
          icon={activity ? Square : Play}
          label={activity ? "Interrupt the kernel" : "Run this cell"}
          tabIndex={-1}
          onClick={() => {
            notebook.selection.refocus();
            if (activity) void interrupt(notebook);
            else run(notebook, [cell]);
          }}
        />
      )}
    </>
  );
}

function cellMenu(notebook: Notebook) {
  return menuOf(
    notebook,
    ["runAbove", "runBelow"],
    ["addAbove", "addBelow"],
    ["cut", "copy", "paste", "duplicate"],
    ["split", "merge"],
    ["collapse", "clear"],
    ["delete"],
  );
}

interface CellActionsProps {
  notebook: Notebook;
  cell: Cell;
  rendered: boolean;
}

function CellActions({ notebook, cell, rendered }: CellActionsProps) {
  useStore(notebook);
  useStore(notebook.selection);
  // What can be pasted is in no store, so look again as the menu is about to open.
  const [, redraw] = useState({});
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only notices the buttons' focus.
    <div className="cell-actions" onFocus={() => redraw({})}>
      {cell.state.type === "markdown" && (
        <CommandButton
          notebook={notebook}
          name={rendered ? "edit" : "run"}
          icon={rendered ? Pencil : Check}
        />
      )}
      <CommandButton notebook={notebook} name="moveUp" />
      <CommandButton notebook={notebook} name="moveDown" />
      <CommandButton notebook={notebook} name="delete" />
      <MenuButton small label="Cell actions" items={cellMenu(notebook)} />
    </div>
  );
}
