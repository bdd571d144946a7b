import type { ItemInstance } from "@headless-tree/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, useEffect, useId, useRef, useState } from "react";
import { openFile, showFile } from "../editor/actions";
import { Menu, type MenuAnchor } from "../ui/Menu";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { deleteEntry, menuItems } from "./actions";
import { FileRow, ROW_HEIGHT } from "./FileRow";
import { newRowId, type Row, useFileTree } from "./useFileTree";

const TYPE_AHEAD_MS = 700;

export function FileTree() {
  const model = useModel();
  const { explorer } = model;
  const { usable } = useSession();
  const { naming, selected } = useStore(explorer);
  const tree = useFileTree(explorer);
  const items = tree.getItems();
  const focused: ItemInstance<Row> | undefined = tree.getFocusedItem();
  const [menu, setMenu] = useState<{ path: string | null; at: MenuAnchor }>();
  const typed = useRef({ text: "", at: 0 });
  const focusedRowId = useId();
  useArea("files", true, { focus: () => tree.getElement()?.focus() });

  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });

  // Scroll when the user moves to another row, not when rows appear above the one they are on.
  const wanted = !naming
    ? selected
    : naming.action === "rename"
      ? naming.path
      : newRowId(naming.path);
  const wantedIndex = wanted ? tree.getItemInstance(wanted).getItemMeta().index : -1;
  const scrolledTo = useRef<string>(null);
  useEffect(() => {
    if (wantedIndex < 0 || scrolledTo.current === wanted) return;
    scrolledTo.current = wanted;
    virtualizer.scrollToIndex(wantedIndex);
  }, [virtualizer, wanted, wantedIndex]);

  function activate(item: ItemInstance<Row>, { stay }: { stay: boolean }) {
    if (item.getItemData().kind !== "entry") return;
    item.setFocused();
    if (item.isFolder()) return item.isExpanded() ? item.collapse() : item.expand();
    if (stay) showFile(model, item.getId());
    else openFile(model, item.getId());
  }

  function typeAhead(key: string, from: number) {
    const now = performance.now();
    const before = now - typed.current.at < TYPE_AHEAD_MS ? typed.current.text : "";
    const text = before + key.toLowerCase();
    typed.current = { text, at: now };
    const start = before ? from : from + 1;
    const matches = (item: ItemInstance<Row>) => item.getItemName().toLowerCase().startsWith(text);
    (items.slice(start).find(matches) ?? items.find(matches))?.setFocused();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!focused || event.target !== event.currentTarget) return;
    const { key, ctrlKey, metaKey, altKey } = event;
    const path = focused.getId();
    const changeable = usable && explorer.entry(path);
    if (key === "Enter" || key === " ") activate(focused, { stay: key === " " });
    else if (key === "F2" && changeable) explorer.setNaming({ action: "rename", path });
    else if ((key === "Delete" || (key === "Backspace" && metaKey)) && changeable)
      deleteEntry(model, path);
    else if (key === "ContextMenu" || (key === "F10" && event.shiftKey)) openMenuByKey(focused);
    else if (key.length === 1 && !ctrlKey && !metaKey && !altKey)
      typeAhead(key, focused.getItemMeta().index);
    else if (!/^(Arrow|Home|End)/.test(key)) return;
    event.preventDefault();
  }

  function openMenuByKey(item: ItemInstance<Row>) {
    const box = (item.getElement() ?? scroller.current)?.getBoundingClientRect();
    if (box && usable)
      setMenu({ path: item.getId(), at: { x: box.left + ROW_HEIGHT, y: box.top + ROW_HEIGHT } });
  }

  function openMenuByMouse(event: MouseEvent, path: string | null) {
    event.preventDefault();
    event.stopPropagation();
    explorer.select(path);
    if (usable) setMenu({ path, at: { x: event.clientX, y: event.clientY } });
  }

  return (
    <div ref={scroller} className="file-tree" data-usable={usable}>
      <div
        {...tree.getContainerProps("Files")}
        role="tree"
        tabIndex={0}
        aria-activedescendant={focusedRowId}
        style={{ height: virtualizer.getTotalSize() + ROW_HEIGHT }}
        onKeyDown={onKeyDown}
        onClick={(event) => event.target === event.currentTarget && explorer.select(null)}
        onContextMenu={(event) => openMenuByMouse(event, null)}
      >
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const item = items[index];
          if (!item) return null;
          return (
            <FileRow
              key={item.getId()}
              item={item}
              top={start}
              id={item.isFocused() ? focusedRowId : undefined}
              onClick={() => activate(item, { stay: false })}
              onContextMenu={(event) => openMenuByMouse(event, item.getId())}
            />
          );
        })}
      </div>
      {menu && (
        <Menu
          label="File actions"
          items={menuItems(model, menu.path)}
          at={menu.at}
          onClose={() => setMenu(undefined)}
        />
      )}
    </div>
  );
}
