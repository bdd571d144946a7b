export const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
export const MODIFIER = IS_MAC ? "⌘" : "Ctrl";

const PUNCTUATION: Record<string, string> = {
  Backquote: "`",
  Backslash: "\\",
  BracketLeft: "[",
  BracketRight: "]",
  Comma: ",",
  Period: ".",
  Slash: "/",
};

export function hasModifier(event: KeyboardEvent | MouseEvent): boolean {
  return IS_MAC ? event.metaKey : event.ctrlKey;
}

/** Whether the event is a chord such as "Mod+Shift+P". */
export function matches(event: KeyboardEvent, chord: string): boolean {
  const parts = chord.replace("Mod", IS_MAC ? "Meta" : "Ctrl").split("+");
  const key = parts.pop()?.toLowerCase();
  const held = {
    Ctrl: event.ctrlKey,
    Meta: event.metaKey,
    Alt: event.altKey,
    Shift: event.shiftKey,
  };
  if (Object.entries(held).some(([name, down]) => down !== parts.includes(name))) return false;
  if (event.key?.toLowerCase() === key) return true;
  // Shift, Option and other alphabets change the character, so then the key's position decides.
  const position = PUNCTUATION[event.code] ?? event.code?.replace(/^(Key|Digit)/, "");
  return !/^[a-z]$/i.test(event.key) && position?.toLowerCase() === key;
}

/** As the keys dialog and menus write it: "Ctrl Shift P". */
export function formatChord(chord: string): string {
  return chord.replace("Mod", MODIFIER).replace(/\+(?=.)/g, " ");
}
