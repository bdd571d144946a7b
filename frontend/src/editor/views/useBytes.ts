import { useEffect, useState } from "react";
import { hasCode, messageOf, request } from "../../api/client";
import { NO_WAKE } from "../../workbench/calls";
import { useSession } from "../../workbench/model";
import { useDiskVersion } from "./useDiskVersion";

export interface Bytes {
  start: number;
  /** How many were asked for. */
  length: number;
  bytes: Uint8Array<ArrayBuffer>;
  /** Of the whole file. */
  size: number;
  etag: string | null;
}

/** A part of a file, kept fresh. The last part stays until the next has arrived. */
export function useBytes(path: string, start: number, length: number) {
  const { id, live } = useSession();
  const version = useDiskVersion(path);
  const [part, setPart] = useState<Bytes | null>(null);
  const [error, setError] = useState<string | null>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is read again.
  useEffect(() => {
    if (!live) return;
    const wanted = new AbortController();
    const url = `/api/v1/sandboxes/${id}/files?path=${encodeURIComponent(path)}`;
    read(url, start, length, wanted.signal).then(
      (next) => {
        setPart((last) => (last && isSame(last, next) ? last : next));
        setError(null);
      },
      (failure) => wanted.signal.aborted || setError(messageOf(failure)),
    );
    return () => wanted.abort();
  }, [id, live, path, start, length, version]);
  return { part, error };
}

function isSame(one: Bytes, other: Bytes): boolean {
  return one.etag === other.etag && one.start === other.start && one.length === other.length;
}

async function read(
  url: string,
  start: number,
  length: number,
  signal: AbortSignal,
): Promise<Bytes> {
  const headers = { ...NO_WAKE, Range: `bytes=${start}-${start + length - 1}` };
  try {
    const response = await request(url, { headers, signal, cache: "no-store" });
    const bytes = new Uint8Array(await response.arrayBuffer());
    const size = Number(response.headers.get("Content-Range")?.split("/")[1] ?? bytes.length);
    return { start, length, bytes, size, etag: response.headers.get("ETag") };
  } catch (error) {
    if (!hasCode(error, "range_not_satisfiable")) throw error;
    // The file has shrunk, or is empty.
    if (start > 0) return read(url, 0, length, signal);
    return { start, length, bytes: new Uint8Array(), size: 0, etag: null };
  }
}
