import type { MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { currentArea } from "./focus";
import { formatChord, matches } from "./keys";
import type { Model } from "./model";
import { type Command, registry } from "./registry";

/** All that a desktop or a full-screen program in a terminal does not get. */
const WAYS_OUT = ["F6", "Shift+F6", "Ctrl+`", "Mod+Shift+P"];

/** With a model, also those that come and go. */
export function allCommands(model?: Model): Command[] {
  const views = registry.sideViews().map(
    ({ name, keys, when }): Command => ({
      id: `view.${name.toLowerCase()}`,
      title: `View: ${name}`,
      keys,
      global: true,
      when,
      run: ({ side }) => side.show(name),
    }),
  );
  return [...registry.commands(), ...views, ...(model ? registry.commandsNow(model) : [])];
}

export function applies(model: Model, command: Command): boolean {
  return command.when?.(model) ?? true;
}

export function splitTitle({ title }: Command): [group: string, action: string] {
  const colon = title.indexOf(": ");
  return colon < 0 ? ["Anywhere", title] : [title.slice(0, colon), title.slice(colon + 2)];
}

/** Runs at once, inside the click or key press, which opening a new tab needs. */
export function runCommand(model: Model, which: Command | string): void {
  const command = typeof which === "string" ? allCommands().find(({ id }) => id === which) : which;
  if (!command || !applies(model, command)) return;
  void attempt(`“${command.title}” failed`, async () => command.run(model));
}

/** The commands that apply, with a line between the sections. */
export function menuItems(model: Model, sections: string[][]): MenuItem[] {
  const commands = allCommands().filter((command) => applies(model, command));
  return sections
    .map((ids) => ids.flatMap((id) => commands.find((command) => command.id === id) ?? []))
    .filter((section) => section.length > 0)
    .flatMap((section, number) =>
      section.map((command, index) => ({
        label: splitTitle(command)[1],
        shortcut: command.keys?.[0] && formatChord(command.keys[0]),
        separated: number > 0 && index === 0,
        onSelect: () => runCommand(model, command),
      })),
    );
}

export function listenToKeys(model: Model): void {
  const listener = (global: boolean) => (event: KeyboardEvent) => {
    if (event.defaultPrevented || event.isComposing) return;
    const raw = (event.target as Element).closest?.(
      '[data-area="desktop"], [data-raw-keys="true"]',
    );
    const pressed = (chord: string) => matches(event, chord) && (!raw || WAYS_OUT.includes(chord));
    const command = allCommands().find(
      (each) =>
        !!each.global === global &&
        (!each.keysIn || each.keysIn === currentArea()) &&
        each.keys?.some(pressed) &&
        applies(model, each),
    );
    if (!command || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    runCommand(model, command);
  };
  addEventListener("keydown", listener(true), { capture: true });
  addEventListener("keydown", listener(false));
}
