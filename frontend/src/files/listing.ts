import { messageOf } from "../api/client";
import { isTransient, RETRY_MS } from "../workbench/calls";
import type { FileApi, Names } from "./api";
import { join } from "./paths";
import type { FolderWatcher } from "./watcher";

export interface Entry {
  name: string;
  path: string;
  isFolder: boolean;
  isLink: boolean;
  order: string;
}

export interface Listing {
  /** In the order shown. */
  entries: readonly Entry[];
  byName: ReadonlyMap<string, Entry>;
  /** Why there are no entries, or not all. */
  note: string | null;
}

const MIN_REST_MS = 100;
/** More changed names than would fit in a URL are read with the whole folder. */
const MAX_NAMES_LENGTH = 4000;

/** Folders first, and 9 before 10. Comparing these is many times quicker than a collator. */
function orderOf(name: string, isFolder: boolean): string {
  const plain = name.normalize("NFD").toLowerCase();
  return `${isFolder ? 0 : 1}${plain.replace(/\d+/g, (digits) => digits.padStart(16, "0"))}\0${name}`;
}

/** Lists a folder now and follows each change, until the returned function is called. */
export function followFolder(
  path: string,
  { files, watcher }: { files: FileApi; watcher: FolderWatcher },
  onListing: (listing: Listing) => void,
): () => void {
  const byName = new Map<string, Entry>();
  let shown: Listing | undefined;
  let wanted = true;
  let reading = false;
  /** Null if anything may have changed. */
  let stale: Set<string> | null = null;

  /** `asked` are the names that were looked for, if not all. Most changes are only to content. */
  function apply(found: Names, asked: string[] | null, note: string | null) {
    const links = new Set(found.links);
    const present = new Set<string>();
    const added: Entry[] = [];
    for (const names of [found.folders, found.files]) {
      const isFolder = names === found.folders;
      for (const name of names) {
        const known = byName.get(name);
        const isLink = links.has(name);
        if (known?.isFolder === isFolder && known.isLink === isLink) present.add(name);
        else
          added.push({
            name,
            path: join(path, name),
            isFolder,
            isLink,
            order: orderOf(name, isFolder),
          });
      }
    }
    const gone = new Set<Entry | undefined>();
    for (const name of asked ?? byName.keys()) {
      if (present.has(name) || !byName.has(name)) continue;
      gone.add(byName.get(name));
      byName.delete(name);
    }
    if (shown?.note === note && added.length + gone.size === 0) return;
    for (const entry of added) byName.set(entry.name, entry);
    const kept = shown?.entries ?? [];
    const entries = (gone.size > 0 ? kept.filter((entry) => !gone.has(entry)) : kept).concat(added);
    shown = { entries: entries.sort((a, b) => (a.order < b.order ? -1 : 1)), byName, note };
    if (wanted) onListing(shown);
  }

  async function read() {
    const changed = stale && shown?.note === null ? [...stale] : null;
    const fits = changed && encodeURIComponent(changed.join("&name=")).length < MAX_NAMES_LENGTH;
    const asked = fits ? changed : null;
    stale = new Set();
    try {
      const found = await files.names(path, asked ?? undefined);
      apply(found, asked, found.truncated ? "This folder has more than can be shown." : null);
    } catch (error) {
      const nothing = { folders: [], files: [], links: [], truncated: false };
      if (!isTransient(error)) apply(nothing, null, messageOf(error));
      else window.setTimeout(() => watcher.connected && invalidate(null), RETRY_MS);
    }
  }

  async function readWhileStale() {
    reading = true;
    while (wanted && stale?.size !== 0) {
      const started = performance.now();
      await read();
      // Rest as long as the read took, so that a folder that never stops changing hogs nothing.
      const rest = Math.max(MIN_REST_MS, performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    reading = false;
  }

  function invalidate(names: string[] | null) {
    stale = names && stale && new Set([...stale, ...names]);
    if (!reading) void readWhileStale();
  }

  const unwatch = watcher.watch(path, invalidate);
  return () => {
    wanted = false;
    unwatch();
  };
}
