import { allItems, api, body, type Schemas } from "../api/client";
import { NO_WAKE } from "../workbench/calls";

export type Checkpoint = Schemas["Checkpoint"];
export type Change = Schemas["Change"];
export type FileDiff = Schemas["FileDiff"];

const ALL = "/api/v1/sandboxes/{sandbox_id}/checkpoints";
const ONE = `${ALL}/{checkpoint_id}` as const;

const sandboxOf = ({ sandbox_id }: Pick<Checkpoint, "sandbox_id">) => ({ sandbox_id });
const at = ({ sandbox_id, id }: Checkpoint) => ({ path: { sandbox_id, checkpoint_id: id } });

export const listCheckpoints = (sandbox_id: string) =>
  allItems((page) =>
    api.GET(ALL, { params: { path: { sandbox_id }, query: { ...page, limit: 500 } } }),
  );

export const createCheckpoint = (sandbox_id: string, name: string | null) =>
  body(api.POST(ALL, { params: { path: { sandbox_id } }, body: { name } }));

export const renameCheckpoint = (checkpoint: Checkpoint, name: string) =>
  api.PATCH(ONE, { params: at(checkpoint), body: { name } });

export const removeCheckpoint = (checkpoint: Checkpoint) =>
  api.DELETE(ONE, { params: at(checkpoint) });

/** What changed since a checkpoint, a page at a time. */
export async function* changesSince(checkpoint: Checkpoint) {
  let cursor: string | undefined;
  do {
    const params = { path: sandboxOf(checkpoint), query: { since: checkpoint.id, cursor } };
    const options = { params, headers: NO_WAKE };
    const page = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/changes", options));
    yield page;
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}

export function readDiff(checkpoint: Checkpoint, path: string): Promise<FileDiff> {
  const params = { path: sandboxOf(checkpoint), query: { since: checkpoint.id, path } };
  return body(api.GET("/api/v1/sandboxes/{sandbox_id}/diff", { params, headers: NO_WAKE }));
}

export const restoreFile = (checkpoint: Pick<Checkpoint, "id" | "sandbox_id">, path: string) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/files/restore", {
    params: { path: sandboxOf(checkpoint) },
    body: { checkpoint: checkpoint.id, path },
  });
