import { api, body, hasCode, request } from "../api/client";
import type { paths } from "../api/schema";
import { NO_WAKE } from "../workbench/calls";
import type { GitStatus } from "./marks";

const GIT = "/api/v1/sandboxes/{sandbox_id}/git";

type Changes = {
  [Path in keyof paths as Path extends `${typeof GIT}/${infer Name}`
    ? Name
    : never]: paths[Path] extends {
    post: { requestBody: { content: { "application/json": infer Body } } };
  }
    ? Body
    : never;
};
export type Change = keyof Changes;
export type Fields<Name extends Change> = Changes[Name];

function url(sandboxId: string, route: string): string {
  return `${GIT.replace("{sandbox_id}", sandboxId)}/${route}`;
}

/** Every call that changes a repository answers with its status. */
export async function post<Name extends Change>(
  sandboxId: string,
  name: Name,
  fields: Fields<Name>,
): Promise<GitStatus> {
  const headers = { ...NO_WAKE, "Content-Type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(fields) };
  return (await request(url(sandboxId, name), init)).json();
}

function options<Query>(sandboxId: string, query: Query) {
  return { params: { path: { sandbox_id: sandboxId }, query }, headers: NO_WAKE };
}

export function readLog(sandboxId: string, repo: string, limit: number) {
  return body(api.GET(`${GIT}/log`, options(sandboxId, { repo, limit })));
}

export async function readCommitFiles(sandboxId: string, repo: string, revision: string) {
  return (await body(api.GET(`${GIT}/log/files`, options(sandboxId, { repo, revision })))).items;
}

export async function readBranches(sandboxId: string, repo: string) {
  return (await body(api.GET(`${GIT}/branches`, options(sandboxId, { repo })))).items;
}

/** With no revision, the staged version. Null if there is no such version. */
export async function readVersion(
  sandboxId: string,
  query: { repo: string; path: string; revision?: string },
): Promise<Uint8Array | null> {
  try {
    const address = url(sandboxId, `file?${new URLSearchParams(query)}`);
    const response = await request(address, { headers: NO_WAKE, cache: "no-store" });
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    if (hasCode(error, "git_object_not_found")) return null;
    throw error;
  }
}

/** Text to compare, or null for a binary file. */
export function textOf(bytes: Uint8Array): string | null {
  const mark = { 65534: "utf-16le", 65279: "utf-16be" }[((bytes[0] ?? 0) << 8) + (bytes[1] ?? 0)];
  if (!mark && bytes.includes(0)) return null;
  try {
    return new TextDecoder(mark, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
