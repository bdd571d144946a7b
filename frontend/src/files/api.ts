import { ApiError, api, body, request, type Schemas } from "../api/client";
import { NO_WAKE } from "../workbench/session";

export type Entry = Schemas["DirectoryEntry"];

/** A write goes ahead only if the file is absent, or has this ETag. With no ETag, always. */
export type Precondition = "absent" | { etag?: string };

export function isFolder(entry: Entry): boolean {
  return entry.type === "directory" || entry.target_type === "directory";
}

/** Whether the same call may succeed if it is simply made again. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof ApiError) || [0, 409, 502, 503, 504].includes(error.status);
}

/** The files of one sandbox. Only a download wakes it. */
export class FileApi {
  readonly #sandbox: { sandbox_id: string };

  constructor(sandboxId: string) {
    this.#sandbox = { sandbox_id: sandboxId };
  }

  /** Hands the file to the browser, which streams it to the user's disk. */
  download(path: string): void {
    Object.assign(document.createElement("a"), { href: this.#url(path), download: "" }).click();
  }

  /** Returns null if the file still has the ETag `known`. */
  async read(path: string, maxBytes: number, known?: string) {
    const headers = known ? { ...NO_WAKE, "If-None-Match": known } : NO_WAKE;
    const url = `${this.#url(path)}&max_bytes=${maxBytes}`;
    const response = await request(url, { headers, cache: "no-store" });
    if (response.status === 304) return null;
    return { bytes: new Uint8Array(await response.arrayBuffer()), etag: etagOf(response) };
  }

  /** Returns the new ETag. */
  async write(path: string, content: BodyInit, precondition: Precondition): Promise<string> {
    const headers = new Headers({ ...NO_WAKE, "Content-Type": "application/octet-stream" });
    if (precondition === "absent") headers.set("If-None-Match", "*");
    else if (precondition.etag) headers.set("If-Match", precondition.etag);
    return etagOf(await request(this.#url(path), { method: "PUT", headers, body: content }));
  }

  /** A folder's entries, a page at a time. */
  async *list(path: string): AsyncGenerator<Entry[]> {
    let cursor: string | undefined;
    do {
      const options = this.#options({ path, cursor });
      const page = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/dir", options));
      yield page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  async makeFolder(path: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { path } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/dir", options);
  }

  async move(source: string, destination: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { source, destination } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/files/move", options);
  }

  async remove(path: string): Promise<void> {
    const options = this.#options({ path, recursive: true });
    await api.DELETE("/api/v1/sandboxes/{sandbox_id}/files", options);
  }

  #url(path: string): string {
    return `/api/v1/sandboxes/${this.#sandbox.sandbox_id}/files?path=${encodeURIComponent(path)}`;
  }

  #options<Query>(query: Query) {
    return { params: { path: this.#sandbox, query }, headers: NO_WAKE };
  }
}

/** A proxy that compresses the answer marks its ETag as weak, which If-Match would refuse. */
function etagOf(response: Response): string {
  return (response.headers.get("ETag") ?? "").replace(/^W\//, "");
}
