import { allItems, api, body, type Schemas } from "../api/client";

export type Sandbox = Schemas["Sandbox"];

const at = ({ id }: Sandbox) => ({ params: { path: { sandbox_id: id } } });

/** For work that may queue or move a whole disk. Its progress and its outcome show in the row. */
const NO_WAIT = { wait: false };
const unawaited = (sandbox: Sandbox) => ({ params: { ...at(sandbox).params, query: NO_WAIT } });

/** Not the sandbox's `url`: the browser may know the server by another name, with its own cookies. */
export const pageOf = ({ id }: Sandbox) => `/s/${id}`;

export const list = () =>
  allItems((page) => api.GET("/api/v1/sandboxes", { params: { query: { ...page, limit: 200 } } }));

export const readLimits = () => body(api.GET("/api/v1/limits"));

export async function createAndOpen(options: Schemas["NewSandbox"] = {}): Promise<void> {
  // The workbench shows the wait, which on a full host can be long.
  const created = api.POST("/api/v1/sandboxes", { params: { query: NO_WAIT }, body: options });
  location.assign(pageOf(await body(created)));
  // The caller stays busy while the workbench loads, so that another click makes no second one.
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

export async function fork(source: Sandbox): Promise<Sandbox | undefined> {
  const forks = await body(api.POST("/api/v1/sandboxes/{sandbox_id}/fork", unawaited(source)));
  return forks.items[0];
}

export const rename = (sandbox: Sandbox, name: string) =>
  api.PATCH("/api/v1/sandboxes/{sandbox_id}", { ...at(sandbox), body: { name } });

export const start = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/start", unawaited(sandbox));

export const pause = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/pause", at(sandbox));

export const archive = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/archive", unawaited(sandbox));

export const stop = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/stop", at(sandbox));

export const remove = (sandbox: Sandbox) =>
  api.DELETE("/api/v1/sandboxes/{sandbox_id}", at(sandbox));
