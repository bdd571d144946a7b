import { IS_MAC } from "../workbench/keys";
import { COMMANDS, type Command, isAllowed } from "./commands";
import type { Notebook } from "./notebook";
import { makeHeading } from "./structure";

const CHORD_MS = 1000;
const HEADINGS = [1, 2, 3, 4, 5, 6].map((level): Command => {
  return { label: "", keys: [String(level)], run: (notebook) => makeHeading(notebook, level) };
});
const BINDINGS = new Map(
  [...Object.values<Command>(COMMANDS), ...HEADINGS].flatMap((command) =>
    (command.keys ?? []).map((keys) => [keys.replace("Mod", IS_MAC ? "Meta" : "Ctrl"), command]),
  ),
);

let last = { stroke: "", at: 0 };

function strokeOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  let name = key.length === 1 ? key.toUpperCase() : key;
  if (key === "_") name = "-";
  // On a keyboard without Latin letters, go by where the key is.
  else if (/^\P{ASCII}$/u.test(key)) name = code.replace(/^(Key|Digit)/, "");
  const held = [ctrlKey && "Ctrl", metaKey && "Meta", altKey && "Alt", shiftKey && "Shift"];
  return [...held.filter(Boolean), name].join("+");
}

/** Runs the command that a key stands for, and says whether there was one. */
export function handleKey(notebook: Notebook, event: KeyboardEvent, editing: boolean): boolean {
  if (event.isComposing) return false;
  const stroke = strokeOf(event);
  const continues = !editing && !event.repeat && event.timeStamp - last.at < CHORD_MS;
  const chord = continues ? BINDINGS.get(`${last.stroke} ${stroke}`) : undefined;
  last = { stroke: chord || editing ? "" : stroke, at: event.timeStamp };
  const command = chord ?? BINDINGS.get(stroke);
  if (!command || (editing && !command.whileEditing)) return false;
  if (isAllowed(notebook, command)) command.run(notebook);
  return true;
}
