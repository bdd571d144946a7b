export const HOME = "/home/user";

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function join(folder: string, name: string): string {
  return folder === "/" ? `/${name}` : `${folder}/${name}`;
}

/** Whether `path` is `ancestor` or lies under it. */
export function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}/`);
}

/** Where `path` is after `source` was moved to `destination`. */
export function afterMove(path: string, source: string, destination: string): string {
  return isWithin(path, source) ? destination + path.slice(source.length) : path;
}

/** The folders between home and `path`, outermost first. */
export function foldersAbove(path: string): string[] {
  const parent = parentOf(path);
  return parent !== HOME && isWithin(parent, HOME) ? [...foldersAbove(parent), parent] : [];
}

/** The path as a shell prompt shows it. */
export function displayPath(path: string): string {
  return afterMove(path, HOME, "~");
}

/** Splits a name before its extension. A leading dot starts no extension. */
export function splitExtension(name: string): [stem: string, extension: string] {
  const dot = name.lastIndexOf(".");
  return dot > 0 ? [name.slice(0, dot), name.slice(dot)] : [name, ""];
}

/** Why `name` cannot name a new entry, if it cannot. Slashes are allowed: they make folders. */
export function nameProblem(name: string): string | null {
  const parts = name.split("/");
  if (parts.includes("")) return "A name cannot start or end with a slash, or have two in a row.";
  if (parts.includes(".") || parts.includes("..")) return "“.” and “..” cannot be used as names.";
  return null;
}

/** "a.txt", "a copy.txt", "a copy 2.txt" and so on, for a `count` from 0. */
export function copyName(name: string, count: number, isFolder: boolean): string {
  const [stem, extension] = isFolder ? [name, ""] : splitExtension(name);
  return count === 0 ? name : `${stem} copy${count > 1 ? ` ${count}` : ""}${extension}`;
}

/** The innermost folder that holds all of `paths`. */
export function sharedFolder(paths: string[]): string {
  let folder = parentOf(paths[0] ?? "");
  while (folder !== "/" && !paths.every((path) => isWithin(path, folder)))
    folder = parentOf(folder);
  return folder;
}
