import { useVirtualizer } from "@tanstack/react-virtual";
import { Folder } from "lucide-react";
import { type KeyboardEvent, useId, useRef, useState } from "react";
import { iconFor } from "../files/icons";
import { baseName, displayPath, parentOf } from "../files/paths";
import { ROW_HEIGHT } from "../files/RowTree";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import type { Change, Checkpoint } from "./api";

const PAGE_ROWS = 10;

/** Draws only the rows in view, so that a hundred thousand scroll as well as ten. */
export function ChangeList({ checkpoint, changes }: { checkpoint: Checkpoint; changes: Change[] }) {
  const { session, timeline } = useModel();
  const { diff } = useStore(timeline);
  const [position, setPosition] = useState(0);
  const last = changes.length - 1;
  const focused = Math.min(position, last);
  const focusedId = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: changes.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });

  function show(index: number) {
    const path = changes[index]?.path;
    if (!path) return;
    setPosition(index);
    void session.use();
    timeline.showDiff({ checkpoint, path });
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      Home: -last,
      End: last,
    }[key];
    if (step !== undefined) {
      const index = Math.max(0, Math.min(last, focused + step));
      setPosition(index);
      virtualizer.scrollToIndex(index);
    } else if (key === "Enter" || key === " ") show(focused);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scroller}
      className="change-list"
      role="listbox"
      aria-label="Changed files"
      aria-activedescendant={focusedId}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const { path, change, type } = changes[index] as Change;
          const name = baseName(path);
          const Icon = type === "directory" ? Folder : iconFor(name);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys.
            // biome-ignore lint/a11y/useFocusableInteractive: and it keeps the focus.
            <div
              key={path}
              id={index === focused ? focusedId : undefined}
              className="change"
              role="option"
              title={path}
              style={{ top: start, height: ROW_HEIGHT }}
              aria-label={`${displayPath(path)}, ${change}`}
              aria-selected={diff?.checkpoint.id === checkpoint.id && diff.path === path}
              aria-posinset={index + 1}
              aria-setsize={changes.length}
              data-change={change}
              data-focused={index === focused}
              onClick={() => show(index)}
            >
              <Icon size={14} aria-hidden />
              <span className="change-name truncate">{name}</span>
              <span className="change-folder truncate">{displayPath(parentOf(path))}</span>
              <span className="change-mark">{change.charAt(0).toUpperCase()}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
