import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** A refusal from the server, or, with the code "offline", a failure to reach it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}

export const api = createClient<paths>({ fetch: request });

/** In an embed, the token of the reader's fork. Calls and sockets use it in place of cookies. */
export const reader: { token?: string } = {};

/** Like `fetch`, with the CSRF token added. Any answer of 400 or above throws an ApiError. */
export async function request(input: Request | string, init?: RequestInit): Promise<Response> {
  const outgoing = new Request(input, reader.token ? { ...init, credentials: "omit" } : init);
  if (!reader.token) outgoing.headers.set("X-CSRFToken", csrfToken());
  else if (!outgoing.headers.has("Authorization"))
    outgoing.headers.set("Authorization", `Bearer ${reader.token}`);
  const response = await fetch(outgoing).catch((error: unknown) => {
    if (outgoing.signal.aborted) throw error;
    throw unreachable();
  });
  if (response.status >= 400) throw await problemOf(response);
  return response;
}

interface UploadOptions {
  signal: AbortSignal;
  onProgress(done: number): void;
  headers?: Record<string, string>;
}

/** PUTs a file and gives the JSON answer. `fetch` cannot say how much of a body has been sent. */
export async function upload<T>(
  url: string,
  file: Blob,
  { signal, onProgress, headers = {} }: UploadOptions,
): Promise<T> {
  const call = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    call.onload = resolve;
    call.onerror = () => reject(unreachable());
    call.onabort = () => reject(signal.reason);
    call.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    signal.addEventListener("abort", () => call.abort());
    call.open("PUT", url);
    call.setRequestHeader("X-CSRFToken", csrfToken());
    call.setRequestHeader("Content-Type", "application/octet-stream");
    for (const [name, value] of Object.entries(headers)) call.setRequestHeader(name, value);
    call.send(file);
  });
  const response = new Response(call.responseText, { status: call.status });
  if (response.status >= 400) throw await problemOf(response);
  return response.json();
}

function csrfToken(): string {
  return document.querySelector<HTMLMetaElement>('meta[name="csrf-token"]')?.content ?? "";
}

function unreachable(): ApiError {
  return new ApiError(0, "offline", "The server cannot be reached. Check your connection.");
}

async function problemOf(response: Response): Promise<ApiError> {
  const { status } = response;
  if (status === 401) return new ApiError(status, "signed_out", "You are signed out.");
  // A proxy in front of the server may answer with anything.
  const problem: { code?: string; detail?: string } | null = await response
    .json()
    .catch(() => null);
  const detail = problem?.detail ?? `The server answered with status ${status}. Try again.`;
  return new ApiError(status, problem?.code ?? "unexpected_answer", detail);
}

/** The body of a call made with `api`: `await body(api.GET("/api/v1/me"))`. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  // A failed call has thrown by now, so data is there.
  return (await call).data as T;
}

interface Page<T> {
  items: T[];
  next_cursor?: string | null;
}

/** Every item of a paged list. `get` is given the query that names the page. */
export async function allItems<T>(
  get: (query: { cursor?: string }) => Promise<{ data?: Page<T> }>,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await body(get({ cursor }));
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

export function hasCode(error: unknown, ...codes: string[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The sign-in page, set to come back to this one. */
export function signInUrl(): string {
  return `/login?${new URLSearchParams({ next: location.pathname + location.search })}`;
}
