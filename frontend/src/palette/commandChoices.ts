import fuzzysort from "fuzzysort";
import { runCommand } from "../workbench/commands";
import type { Model } from "../workbench/model";
import { Preference } from "../workbench/preferences";
import type { Command } from "../workbench/registry";
import type { Choice } from "./choice";

const MOST_RECENT = 6;
const recentIds = new Preference<string>("recentCommands", "");

/** The best match first, or with nothing typed, those used last. */
export function commandChoices(model: Model, commands: Command[], typed: string): Choice[] {
  const recent = recentIds.value.split(" ");
  const rank = ({ id }: Command) => (recent.includes(id) ? recent.indexOf(id) : MOST_RECENT);
  const query = typed.trim();
  const found = query
    ? fuzzysort.go(query, commands, { key: "title", threshold: 0, limit: commands.length })
    : [...commands]
        .sort((a, b) => rank(a) - rank(b) || a.title.localeCompare(b.title))
        .map((obj) => ({ obj, indexes: [] }));
  return found.map(({ obj: command, indexes }) => ({
    key: command.id,
    name: { text: command.title, hits: [...indexes] },
    keys: command.keys?.[0],
    tag: command.checked && (command.checked(model) ? "on" : "off"),
    run() {
      recentIds.set([...new Set([command.id, ...recent])].slice(0, MOST_RECENT).join(" "));
      runCommand(model, command);
    },
  }));
}
