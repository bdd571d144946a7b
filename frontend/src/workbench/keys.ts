import { currentArea, focusArea, focusNextArea } from "./focus";

export const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
export const MODIFIER = IS_MAC ? "⌘" : "Ctrl";

export function hasModifier(event: KeyboardEvent | MouseEvent): boolean {
  return IS_MAC ? event.metaKey : event.ctrlKey;
}

/** The keys that move the focus. They are the only ones that a terminal does not get. */
export function isPageShortcut(event: KeyboardEvent): boolean {
  return event.key === "F6" || (event.ctrlKey && event.code === "Backquote");
}

export function handlePageKey(event: KeyboardEvent, save: () => void): void {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "F6") {
    focusNextArea(event.shiftKey ? -1 : 1);
  } else if (isPageShortcut(event)) {
    focusArea(currentArea() === "terminal" ? "editor" : "terminal");
  } else if (hasModifier(event) && !event.altKey && event.key.toLowerCase() === "s") {
    save();
  } else {
    return;
  }
  event.preventDefault();
}
