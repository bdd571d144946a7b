import { ApiError, api, body, request, type Schemas, upload } from "../api/client";
import { NO_WAKE } from "../workbench/calls";

export type Names = Schemas["Names"];

/** A write goes ahead only if the file is absent, or has this ETag. With no ETag, always. */
export type Precondition = "absent" | { etag?: string };

const TRANSFER_TIMEOUT_MS = 45_000;

/** For the refusals whose own advice is about API parameters. */
export const WORDINGS: Record<string, string> = {
  permission_denied: "Permission denied. In a terminal, chmod or sudo chown can fix that.",
  file_exists: "That name is taken. Choose another.",
};

/** The files of one sandbox. Only a download wakes it. */
export class FileApi {
  readonly #sandbox: { sandbox_id: string };

  constructor(sandboxId: string) {
    this.#sandbox = { sandbox_id: sandboxId };
  }

  /** Hands the file to the browser, which streams it to the user's disk. */
  download(path: string): void {
    save(this.#url(path));
  }

  zipUrl(folder: string, names: string[]): string {
    const query = new URLSearchParams([["path", folder], ...names.map((name) => ["name", name])]);
    return `/api/v1/sandboxes/${this.#sandbox.sandbox_id}/files/zip?${query}`;
  }

  /** Tries the address first, because a browser does not say why a download failed. */
  async downloadFrom(url: string): Promise<void> {
    await (await request(url)).body?.cancel();
    save(url);
  }

  async upload(
    path: string,
    file: File,
    overwrite: boolean,
    progress: { signal: AbortSignal; onProgress(done: number): void },
  ): Promise<void> {
    const headers = overwrite ? NO_WAKE : { ...NO_WAKE, "If-None-Match": "*" };
    await upload(this.#url(path), file, { ...progress, headers }).catch(reword);
  }

  /** Returns null if the file still has the ETag `known`. */
  async read(path: string, maxBytes: number, known?: string) {
    const headers = known ? { ...NO_WAKE, "If-None-Match": known } : NO_WAKE;
    const url = `${this.#url(path)}&max_bytes=${maxBytes}`;
    const response = await transfer(url, { headers, cache: "no-store" });
    if (response.status === 304) return null;
    return { bytes: new Uint8Array(await response.arrayBuffer()), etag: etagOf(response) };
  }

  /** Returns the new ETag. */
  async write(path: string, content: BodyInit, precondition: Precondition): Promise<string> {
    const headers = new Headers({ ...NO_WAKE, "Content-Type": "application/octet-stream" });
    if (precondition === "absent") headers.set("If-None-Match", "*");
    else if (precondition.etag) headers.set("If-Match", precondition.etag);
    return etagOf(await transfer(this.#url(path), { method: "PUT", headers, body: content }));
  }

  /** What is in a folder, or which of the entries in `name` are. */
  names(path: string, name?: string[]): Promise<Names> {
    const options = this.#options({ path, name });
    return body(api.GET("/api/v1/sandboxes/{sandbox_id}/dir/names", options)).catch(reword);
  }

  async copy(source: string, destination: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { source, destination } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/files/copy", options).catch(reword);
  }

  /** Returns the id that `restore` takes. */
  async trash(path: string): Promise<string> {
    const options = { ...this.#options(undefined), body: { path } };
    return (await body(api.POST("/api/v1/sandboxes/{sandbox_id}/trash", options)).catch(reword)).id;
  }

  async restore(id: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { id } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/trash/restore", options);
  }

  async listTrash(): Promise<Schemas["Trashed"][]> {
    const options = this.#options(undefined);
    return (await body(api.GET("/api/v1/sandboxes/{sandbox_id}/trash", options))).items;
  }

  async emptyTrash(): Promise<void> {
    await api.DELETE("/api/v1/sandboxes/{sandbox_id}/trash", this.#options(undefined));
  }

  async makeFolder(path: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { path } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/dir", options).catch(reword);
  }

  async move(source: string, destination: string): Promise<void> {
    const options = { ...this.#options(undefined), body: { source, destination } };
    await api.POST("/api/v1/sandboxes/{sandbox_id}/files/move", options).catch(reword);
  }

  async remove(path: string): Promise<void> {
    const options = this.#options({ path, recursive: true });
    await api.DELETE("/api/v1/sandboxes/{sandbox_id}/files", options).catch(reword);
  }

  #url(path: string): string {
    return `/api/v1/sandboxes/${this.#sandbox.sandbox_id}/files?path=${encodeURIComponent(path)}`;
  }

  #options<Query>(query: Query) {
    return { params: { path: this.#sandbox, query }, headers: NO_WAKE };
  }
}

function save(href: string): void {
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

/** A file's reads and saves wait in line, so one on a dead connection must not hang for ever. */
async function transfer(url: string, init: RequestInit): Promise<Response> {
  const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
  try {
    return await request(url, { ...init, signal });
  } catch (error) {
    if (signal.aborted) throw new ApiError(0, "offline", "The server did not answer in time.");
    return reword(error);
  }
}

function reword(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  throw new ApiError(error.status, error.code, WORDINGS[error.code] ?? error.message);
}

/** A proxy that compresses the answer marks its ETag as weak, which If-Match would refuse. */
function etagOf(response: Response): string {
  return (response.headers.get("ETag") ?? "").replace(/^W\//, "");
}
