import { X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { Menu, type MenuAnchor } from "../ui/Menu";
import { menuItems } from "../workbench/commands";
import { useModel } from "../workbench/model";
import type { Tab } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { closeTab } from "./actions";
import { areaOf } from "./dock";

const MENU = [
  ["tab.close", "tab.closeOthers", "tab.closeAll"],
  ["tab.splitRight", "tab.splitDown", "layout.maximize"],
];

/** The inside of a tab. The element around it, which has the role and the focus, is dockview's. */
export function TabLabelView({ tab, visible }: { tab: Tab; visible: boolean }) {
  const model = useModel();
  const { dock } = model;
  const { icon: Icon, name, note, title, status, permanent } = tab.kind.useLabel(tab.params);
  const { groups } = useStore(dock);
  const ref = useRef<HTMLDivElement>(null);
  const [menuAt, setMenuAt] = useState<MenuAnchor>();

  // biome-ignore lint/correctness/useExhaustiveDependencies: a move makes a new element around it.
  useLayoutEffect(() => {
    dock.setName(tab, note ? `${name} ${note}` : name);
    const outer = ref.current?.closest<HTMLElement>('[role="tab"]');
    if (!outer) return;
    outer.ariaDescription = status ?? null;
    outer.ariaKeyShortcuts = "Delete";
    outer.title = title ?? "";
    outer.oncontextmenu = (event) => {
      event.preventDefault();
      outer.focus();
      dock.show(tab);
      setMenuAt({ x: event.clientX, y: event.clientY });
    };
  }, [dock, tab, name, note, title, status, groups]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a split narrows the row of tabs.
  useEffect(() => {
    if (visible) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [visible, groups.length]);

  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the tab around it has the role. */}
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: and takes the keys. */}
      <div
        ref={ref}
        className="tab"
        data-of={areaOf(tab.kind)}
        data-status={status}
        data-permanent={permanent}
        onClick={() => dock.focus(tab)}
        onDoubleClick={() => dock.toggleMaximized(tab)}
        onAuxClick={(event) => event.button === 1 && closeTab(model, tab)}
      >
        <Icon size={14} aria-hidden />
        <span className="tab-name truncate">{name}</span>
        {note && " "}
        {note && <span className="tab-note truncate">{note}</span>}
        {/* For the mouse only: a tab may hold no control, and Delete does the same. */}
        <span
          className="tab-close"
          title={`Close ${name}`}
          aria-hidden
          onPointerDownCapture={(event) => event.stopPropagation()}
          onMouseDown={(event) => event.preventDefault()}
          onDoubleClick={(event) => event.stopPropagation()}
          onClick={(event) => {
            event.stopPropagation();
            void closeTab(model, tab);
          }}
        >
          <X size={14} />
        </span>
      </div>
      {menuAt &&
        createPortal(
          <Menu
            label={`Actions for ${name}`}
            items={menuItems(model, [tab.kind.menu ?? [], ...MENU])}
            at={menuAt}
            onClose={() => setMenuAt(undefined)}
          />,
          dock.element,
        )}
    </>
  );
}
