import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import {
  type ComponentProps,
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import { createPortal } from "react-dom";
import { IconButton } from "../ui/Button";
import { Menu, type MenuAnchor, type MenuItem } from "../ui/Menu";
import { hasModifier } from "../workbench/keys";
import "./rows.css";

export interface TreeRow {
  id: string;
  /** What typing looks for. */
  label: string;
  level: number;
  /** Its place among its siblings, from 1, and their number. */
  position: number;
  siblings: number;
  /** Undefined for a row that cannot have children. */
  expanded?: boolean;
}

/** How a move of the cursor changes the selection. */
export type Reach = "only" | "range" | "toggle" | "none";

interface RowTreeProps<Row> extends Omit<ComponentProps<"div">, "children" | "onKeyDown"> {
  label: string;
  rows: Row[];
  cursor: string | null;
  /** The row to scroll to, if it is not the cursor's. */
  wanted?: string | null;
  /** Makes it a tree in which several rows can be selected. */
  selection?: ReadonlySet<string>;
  onCursor(row: Row | null, reach: Reach): void;
  onExpand(row: Row, expanded: boolean): void;
  /** With `stay`, the keyboard is to stay in the tree. */
  onOpen(row: Row, stay: boolean): void;
  /** Returns whether it has dealt with the key. */
  onKey?(event: KeyboardEvent, row: Row | undefined): boolean;
  menu(row: Row | null): MenuItem[];
  rowProps?(row: Row): ComponentProps<"div"> & Record<`data-${string}`, unknown>;
  children(row: Row): ReactNode;
}

export const ROW_HEIGHT = 24;
const TYPE_AHEAD_MS = 700;

/**
 * A tree that is given as a flat list, and draws only the rows in view. Those come and go, so the
 * DOM's focus stays on the tree and `aria-activedescendant` names the row.
 */
export function RowTree<Row extends TreeRow>(props: RowTreeProps<Row>) {
  const { label, rows, cursor, wanted = cursor, selection, children, ...others } = props;
  const { onCursor, onExpand, onOpen, onKey, menu, rowProps, ...container } = others;
  const scroller = useRef<HTMLDivElement>(null);
  const typed = useRef({ text: "", at: 0 });
  const cursorId = useId();
  const [shownMenu, setMenu] = useState<{ items: MenuItem[]; at: MenuAnchor }>();
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const index = useIndex(rows, cursor);
  const inView = virtualizer.getVirtualItems();

  // Scroll when the user moves to another row, not when rows appear above the one they are on.
  const wantedIndex = useIndex(rows, wanted);
  const scrolledTo = useRef<string>(null);
  useEffect(() => {
    if (wantedIndex < 0 || scrolledTo.current === wanted) return;
    scrolledTo.current = wanted;
    virtualizer.scrollToIndex(wantedIndex);
  }, [virtualizer, wanted, wantedIndex]);

  function activate(row: Row, stay: boolean) {
    onCursor(row, "only");
    if (row.expanded === undefined) onOpen(row, stay);
    else onExpand(row, !row.expanded);
  }

  function typeAhead(key: string): number {
    const now = performance.now();
    const before = now - typed.current.at < TYPE_AHEAD_MS ? typed.current.text : "";
    const text = before + key.toLowerCase();
    typed.current = { text, at: now };
    const start = before ? index : index + 1;
    const matches = (row: Row) => row.label.toLowerCase().startsWith(text);
    const below = rows.findIndex((row, at) => at >= start && matches(row));
    return below >= 0 ? below : rows.findIndex(matches);
  }

  function destination(key: string, row: Row): number | undefined {
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page }[key];
    if (step !== undefined) return Math.max(0, Math.min(index + step, rows.length - 1));
    if (key === "ArrowRight") return row.expanded ? index + 1 : index;
    if (key === "ArrowLeft")
      return rows.findLastIndex((r, at) => at < index && r.level < row.level);
    return { Home: 0, End: rows.length - 1 }[key];
  }

  function handle(event: KeyboardEvent, row: Row): boolean {
    const { key, shiftKey, altKey } = event;
    const modified = hasModifier(event.nativeEvent);
    const to = destination(key, row);
    if (altKey) return false;
    if (key === (row.expanded ? "ArrowLeft" : "ArrowRight") && row.expanded !== undefined) {
      onExpand(row, !row.expanded);
    } else if (to !== undefined) {
      const reach = shiftKey ? "range" : modified ? "none" : "only";
      if (rows[to]) onCursor(rows[to], reach);
    } else if (key === " " && modified) {
      onCursor(row, "toggle");
    } else if (modified) {
      return false;
    } else if (key === "Enter" || key === " ") {
      activate(row, key === " ");
    } else if (key === "ContextMenu" || (key === "F10" && shiftKey)) {
      const box = (
        document.getElementById(cursorId) ?? event.currentTarget
      ).getBoundingClientRect();
      openMenu(row, { x: box.left + ROW_HEIGHT, y: Math.max(box.top, 0) + ROW_HEIGHT });
    } else if (key.length === 1 && !event.ctrlKey && !event.metaKey) {
      const found = rows[typeAhead(key)];
      if (found) onCursor(found, "only");
    } else {
      return false;
    }
    return true;
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget) return;
    const row = rows[Math.max(index, 0)];
    if (onKey?.(event, rows[index]) || (row && handle(event, row))) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  function openMenu(row: Row | null, at: MenuAnchor) {
    if (!row || !selection?.has(row.id)) onCursor(row, "only");
    const items = menu(row);
    if (items.length > 0) setMenu({ items, at });
  }

  function onContextMenu(event: MouseEvent, row: Row | null) {
    event.preventDefault();
    event.stopPropagation();
    openMenu(row, { x: event.clientX, y: event.clientY });
  }

  function onClick(event: MouseEvent, row: Row) {
    if (selection && event.shiftKey) onCursor(row, "range");
    else if (selection && hasModifier(event.nativeEvent)) onCursor(row, "toggle");
    else activate(row, false);
  }

  return (
    <div
      {...container}
      ref={(element) => {
        scroller.current = element;
        if (container.ref && "current" in container.ref) container.ref.current = element;
      }}
      className={`row-tree ${container.className ?? ""}`}
      role="tree"
      aria-label={label}
      aria-multiselectable={selection ? true : undefined}
      aria-activedescendant={inView.some((item) => item.index === index) ? cursorId : undefined}
      tabIndex={0}
      style={{ "--height": `${virtualizer.getTotalSize() + ROW_HEIGHT}px` } as CSSProperties}
      onKeyDown={onKeyDown}
      onClick={(event) => event.target === event.currentTarget && onCursor(null, "only")}
      onContextMenu={(event) => onContextMenu(event, null)}
    >
      {inView.map(({ index: at, start }) => {
        const row = rows[at];
        if (!row) return null;
        const Chevron = row.expanded ? ChevronDown : ChevronRight;
        return (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the tree takes the keys.
          // biome-ignore lint/a11y/useFocusableInteractive: the tree keeps the focus.
          <div
            key={row.id}
            id={at === index ? cursorId : undefined}
            className="tree-row"
            role="treeitem"
            aria-level={row.level + 1}
            aria-posinset={row.position}
            aria-setsize={row.siblings}
            aria-expanded={row.expanded}
            aria-selected={selection ? selection.has(row.id) : at === index}
            data-focused={at === index}
            style={{ top: start, "--level": row.level } as CSSProperties}
            onClick={(event) => onClick(event, row)}
            onContextMenu={(event) => onContextMenu(event, row)}
            {...rowProps?.(row)}
          >
            {row.expanded !== undefined && <Chevron size={14} aria-hidden />}
            {children(row)}
          </div>
        );
      })}
      {shownMenu &&
        createPortal(
          <Menu label={`Actions in ${label}`} {...shownMenu} onClose={() => setMenu(undefined)} />,
          document.body,
        )}
    </div>
  );
}

function useIndex(rows: TreeRow[], id: string | null): number {
  return useMemo(() => (id === null ? -1 : rows.findIndex((row) => row.id === id)), [rows, id]);
}

/** Buttons that show on the row under the pointer. The keyboard finds them in the row's menu. */
export function RowActions({ items }: { items: MenuItem[] }) {
  return (
    <span className="row-actions" aria-hidden>
      {items.map(
        ({ label, icon, disabled, onSelect }) =>
          icon && (
            <IconButton
              key={label}
              icon={icon}
              label={label}
              small
              tabIndex={-1}
              disabled={disabled}
              onMouseDown={(event) => event.preventDefault()}
              onClick={(event) => {
                event.stopPropagation();
                onSelect();
              }}
            />
          ),
      )}
    </span>
  );
}
