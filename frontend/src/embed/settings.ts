import type { Schemas } from "../api/client";

export type View = Schemas["Embed"]["view"];
export const VIEWS: View[] = ["editor", "terminal", "preview", "notebook", "desktop"];

interface Settings extends Pick<Schemas["Embed"], "file" | "lines" | "command" | "port" | "path"> {
  id: string;
  view: View | "none";
  origins: string[];
  folder: string;
  /** Why there is no embed to show. Then only `origins` comes with it. */
  refusal?: { code: string; detail: string };
}

export const settings: Settings = JSON.parse(
  document.getElementById("settings")?.textContent ?? "",
);

/** A path as the sandbox takes it, given one from the project's folder. */
export function absolute(path: string): string {
  const names: string[] = [];
  for (const name of (path.startsWith("/") ? path : `${settings.folder}/${path}`).split("/")) {
    if (name === "..") names.pop();
    else if (name && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

export function relative(path: string): string {
  return path.startsWith(`${settings.folder}/`) ? path.slice(settings.folder.length + 1) : path;
}
