import { useEffect, useState } from "react";
import { hasCode, messageOf, request } from "../../api/client";
import { baseName, parentOf } from "../../files/paths";
import { NO_WAKE } from "../../workbench/calls";
import { useModel, useSession } from "../../workbench/model";

const GAP_MS = 500;

export interface Bytes {
  start: number;
  /** How many were asked for. */
  length: number;
  bytes: Uint8Array<ArrayBuffer>;
  /** Of the whole file. */
  size: number;
}

/** A part of a file, kept fresh. The last part stays until the next has arrived. */
export function useBytes(path: string, start: number, length: number) {
  const { watcher } = useModel();
  const { id, live } = useSession();
  const [part, setPart] = useState<Bytes | null>(null);
  const [error, setError] = useState<string | null>(null);
  useEffect(() => {
    if (!live) return;
    const url = `/api/v1/sandboxes/${id}/files?path=${encodeURIComponent(path)}`;
    const wanted = new AbortController();
    let etag = "";
    let isDue = false;
    let queue = Promise.resolve();

    async function read(from: number): Promise<void> {
      const range = `bytes=${from}-${from + length - 1}`;
      const headers = { ...NO_WAKE, Range: range, ...(etag && { "If-None-Match": etag }) };
      try {
        const response = await request(url, { headers, signal: wanted.signal, cache: "no-store" });
        setError(null);
        if (response.status === 304) return;
        const bytes = new Uint8Array(await response.arrayBuffer());
        const size = Number(response.headers.get("Content-Range")?.split("/")[1] ?? bytes.length);
        etag = response.headers.get("ETag") ?? "";
        setPart({ start: from, length, bytes, size });
      } catch (failure) {
        if (wanted.signal.aborted) return;
        if (!hasCode(failure, "range_not_satisfiable")) return setError(messageOf(failure));
        // The file has shrunk, or is empty.
        if (from > 0) return read(0);
        setPart({ start: 0, length, bytes: new Uint8Array(), size: 0 });
      }
    }

    /** One at a time and with a gap, because a log may change faster than it can be read. */
    function readSoon() {
      if (isDue) return;
      isDue = true;
      queue = queue.then(async () => {
        isDue = false;
        await read(start);
        await new Promise((resolve) => setTimeout(resolve, GAP_MS));
      });
    }

    readSoon();
    const unwatch = watcher.watch(parentOf(path), (names) => {
      if (!names || names.includes(baseName(path))) readSoon();
    });
    return () => {
      unwatch();
      wanted.abort();
    };
  }, [watcher, id, live, path, start, length]);
  return { part, error };
}
