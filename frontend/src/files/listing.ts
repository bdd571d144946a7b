import { messageOf } from "../api/client";
import { isTransient, RETRY_MS } from "../workbench/calls";
import { type Entry, type FileApi, isFolder } from "./api";
import { join } from "./paths";
import type { FolderWatcher } from "./watcher";

export interface Listing {
  /** By path, in the order shown. */
  entries: ReadonlyMap<string, Entry>;
  error: string | null;
}

const MIN_REST_MS = 100;
const collator = new Intl.Collator(undefined, { numeric: true });

/** Lists a folder now and after each change, until the returned function is called. */
export function followFolder(
  path: string,
  { files, watcher }: { files: FileApi; watcher: FolderWatcher },
  onListing: (listing: Listing) => void,
): () => void {
  let wanted = true;
  let stale = false;
  let reading = false;
  let shown = false;

  function show(entries: Entry[], error: string | null = null) {
    entries.sort((a, b) => +isFolder(b) - +isFolder(a) || collator.compare(a.name, b.name));
    const byPath = new Map(entries.map((entry) => [join(path, entry.name), entry]));
    if (wanted) onListing({ entries: byPath, error });
    shown = true;
  }

  async function read() {
    const entries: Entry[] = [];
    for await (const page of files.list(path)) {
      if (!wanted) return;
      entries.push(...page.items);
      // A big folder shows its first page while the rest loads.
      if (!shown || !page.next_cursor) show(entries);
    }
  }

  async function readWhileStale() {
    reading = true;
    while (stale && wanted) {
      stale = false;
      const started = performance.now();
      try {
        await read();
      } catch (error) {
        if (!isTransient(error)) show([], messageOf(error));
        else window.setTimeout(() => watcher.connected && invalidate(), RETRY_MS);
      }
      // Rest as long as the read took, so that a folder that never stops changing hogs nothing.
      const rest = Math.max(MIN_REST_MS, performance.now() - started);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    reading = false;
  }

  function invalidate() {
    stale = true;
    if (!reading) void readWhileStale();
  }

  const unwatch = watcher.watch(path, invalidate);
  return () => {
    wanted = false;
    unwatch();
  };
}
