import type { Changes, Embed } from "./api";

const OPTION_NAMES = ["file", "lines", "view", "theme", "command", "port", "path"] as const;

/** What a frame shows, as typed. An empty one is left to the frame, as in its query. */
export type Options = Record<(typeof OPTION_NAMES)[number], string>;
export type Settings = Options & Record<"name" | "origins" | "max_forks" | "daily_forks", string>;

export function settingsOf(embed: Embed): Settings {
  return {
    name: embed.name,
    file: embed.file ?? "",
    lines: embed.lines ?? "",
    view: embed.view,
    theme: embed.theme,
    command: embed.command ?? "",
    port: String(embed.port ?? ""),
    path: embed.path,
    origins: embed.origins.join(" "),
    max_forks: String(embed.max_forks),
    daily_forks: String(embed.daily_forks),
  };
}

export function changesOf(settings: Settings): Changes {
  return {
    name: settings.name.trim(),
    file: settings.file || null,
    lines: settings.lines || null,
    view: settings.view as Embed["view"],
    theme: settings.theme as Embed["theme"],
    command: settings.command.trim() || null,
    port: Number(settings.port) || null,
    path: settings.path.trim() || "/",
    origins: settings.origins.match(/[^\s,]+/g) ?? [],
    max_forks: Number(settings.max_forks),
    daily_forks: Number(settings.daily_forks),
  };
}

export function linesProblem(lines: string): string {
  const [, first, last = first] = /^([1-9]\d{0,6})(?:-([1-9]\d{0,6}))?$/.exec(lines) ?? [];
  const isSound = !lines || Number(first) <= Number(last);
  return isSound ? "" : "Give a line, such as 7, or a range, such as 7-12.";
}

/** The frame's address, with every option in its query, so that none needs saving first. */
export function previewUrl(id: string, options: Options): string {
  const query = new URLSearchParams(OPTION_NAMES.map((name) => [name, options[name].trim()]));
  // Half a range is on the way to a whole one.
  if (linesProblem(options.lines)) query.set("lines", "");
  return `/e/${id}?${query}`;
}
