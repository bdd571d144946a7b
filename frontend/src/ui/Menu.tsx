import { Ellipsis, type LucideIcon } from "lucide-react";
import {
  type ComponentProps,
  Fragment,
  type KeyboardEvent,
  type ReactNode,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { IconButton, type IconButtonProps } from "./Button";

export interface MenuItem {
  label: string;
  onSelect(): void;
  icon?: LucideIcon;
  /** Quieter text after the label. */
  detail?: string;
  shortcut?: string;
  danger?: boolean;
  disabled?: boolean;
  /** Draws a line above the item. */
  separated?: boolean;
}

/** A point, for a context menu, or the element that the menu hangs from. */
export type MenuAnchor = { x: number; y: number } | HTMLElement;

interface MenuProps {
  label: string;
  items: MenuItem[];
  at: MenuAnchor;
  onClose(): void;
}

const MARGIN = 4;

/** Open while it is rendered. */
export function Menu({ label, items, at, onClose }: MenuProps) {
  const ref = useRef<HTMLDivElement>(null);
  const [opener] = useState(document.activeElement);

  useLayoutEffect(() => {
    const menu = ref.current;
    if (!menu) return;
    menu.showPopover();
    const follow = () => place(menu, at);
    follow();
    enabledItems(menu)[0]?.focus();
    addEventListener("scroll", follow);
    return () => removeEventListener("scroll", follow);
  }, [at]);

  function close() {
    if (opener instanceof HTMLElement) opener.focus();
    onClose();
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    event.stopPropagation();
    if (event.key === "Escape" || event.key === "Tab") {
      event.preventDefault();
      close();
    } else {
      moveFocus(event);
    }
  }

  return (
    <div
      ref={ref}
      className="menu"
      role="menu"
      aria-label={label}
      // An automatic popover would close as the right button, which opened it, comes up.
      popover="manual"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onClick={(event) => event.stopPropagation()}
      onContextMenu={(event) => event.preventDefault()}
      onMouseDown={(event) => event.preventDefault()}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onClose()}
    >
      {items.map(
        ({ label, detail, icon: Icon, shortcut, danger, disabled, separated, onSelect }) => (
          <Fragment key={label}>
            {separated && <hr />}
            <button
              type="button"
              role="menuitem"
              className={danger ? "menu-item danger" : "menu-item"}
              tabIndex={-1}
              disabled={disabled}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                close();
                onSelect();
              }}
            >
              {Icon && <Icon aria-hidden />}
              {label}
              {detail && <span className="menu-detail truncate"> {detail}</span>}
              {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
            </button>
          </Fragment>
        ),
      )}
    </div>
  );
}

type MenuButtonProps = Partial<IconButtonProps> & { label: string; items: MenuItem[] };

export function MenuButton({ items, icon = Ellipsis, ...button }: MenuButtonProps) {
  const [opener, menu] = useMenu(button.label, items);
  return (
    <>
      <IconButton {...button} icon={icon} {...opener} />
      {menu}
    </>
  );
}

/** The props that make a button open a menu, and the menu to draw beside it. */
export function useMenu(label: string, items: MenuItem[]): [ComponentProps<"button">, ReactNode] {
  const [anchor, setAnchor] = useState<HTMLElement>();
  return [
    {
      "aria-haspopup": "menu",
      "aria-expanded": anchor !== undefined,
      // Taking the focus would close the menu, and the click would then open it again.
      onMouseDown: (event) => anchor && event.preventDefault(),
      onClick({ currentTarget }) {
        currentTarget.focus();
        setAnchor(anchor ? undefined : currentTarget);
      },
    },
    anchor && (
      <Menu
        key={label}
        label={label}
        items={items}
        at={anchor}
        onClose={() => setAnchor(undefined)}
      />
    ),
  ];
}

function place(menu: HTMLElement, at: MenuAnchor): void {
  const { offsetWidth: width, offsetHeight: height } = menu;
  const hangs = at instanceof HTMLElement;
  const box = hangs ? at.getBoundingClientRect() : new DOMRect(at.x, at.y);
  const left = Math.min(hangs ? box.right - width : box.left, innerWidth - width - MARGIN);
  const fitsBelow = box.bottom + height + 2 * MARGIN <= innerHeight;
  const top = fitsBelow ? box.bottom + MARGIN : box.top - height - MARGIN;
  menu.style.left = `${Math.max(MARGIN, left)}px`;
  menu.style.top = `${Math.max(MARGIN, top)}px`;
}

function enabledItems(menu: HTMLElement): HTMLElement[] {
  return [...menu.querySelectorAll<HTMLElement>("button:enabled")];
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const items = enabledItems(event.currentTarget);
  const current = items.indexOf(event.target as HTMLElement);
  const index = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: -1 }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  items.at(index % items.length)?.focus();
}
