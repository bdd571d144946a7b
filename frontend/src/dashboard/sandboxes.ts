import { allItems, api, body, type Schemas } from "../api/client";

export type Sandbox = Schemas["Sandbox"];

const at = ({ id }: Sandbox) => ({ params: { path: { sandbox_id: id } } });

/** Not the sandbox's `url`: the browser may know the server by another name, with its own cookies. */
export const pageOf = ({ id }: Sandbox) => `/s/${id}`;

export const list = () =>
  allItems((page) => api.GET("/api/v1/sandboxes", { params: { query: { ...page, limit: 200 } } }));

export async function createAndOpen(options: Schemas["NewSandbox"] = {}): Promise<void> {
  location.assign(pageOf(await body(api.POST("/api/v1/sandboxes", { body: options }))));
  // The caller stays busy while the workbench loads, so that another click makes no second one.
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

export async function fork(source: Sandbox): Promise<Sandbox | undefined> {
  const forks = await body(api.POST("/api/v1/sandboxes/{sandbox_id}/fork", at(source)));
  return forks.items[0];
}

export const rename = (sandbox: Sandbox, name: string) =>
  api.PATCH("/api/v1/sandboxes/{sandbox_id}", { ...at(sandbox), body: { name } });

export const start = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/start", at(sandbox));

export const stop = (sandbox: Sandbox) =>
  api.POST("/api/v1/sandboxes/{sandbox_id}/stop", at(sandbox));

export const remove = (sandbox: Sandbox) =>
  api.DELETE("/api/v1/sandboxes/{sandbox_id}", at(sandbox));
