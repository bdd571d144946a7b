import { allItems, api, body, type Schemas } from "../api/client";
import { NO_WAKE } from "../workbench/calls";

export type Listening = Schemas["ListeningPort"];
export type Shared = Schemas["Preview"];
export type Service = Schemas["Service"];

const SANDBOX = "/api/v1/sandboxes/{sandbox_id}";
const SERVICE = `${SANDBOX}/services/{name}` as const;

const of = (sandbox_id: string) => ({ params: { path: { sandbox_id } } });
const named = (sandbox_id: string, name: string) => ({ params: { path: { sandbox_id, name } } });

export const listPorts = (id: string) =>
  allItems(() => api.GET(`${SANDBOX}/ports`, { ...of(id), headers: NO_WAKE }));

export const listShared = (id: string) => allItems(() => api.GET(`${SANDBOX}/previews`, of(id)));

export const putShared = (id: string, options: Schemas["NewPreview"]) =>
  body(api.POST(`${SANDBOX}/previews`, { ...of(id), body: options }));

export const deleteShared = (sandbox_id: string, port: number) =>
  api.DELETE(`${SANDBOX}/previews/{port}`, { params: { path: { sandbox_id, port } } });

export const listServices = (id: string) => allItems(() => api.GET(`${SANDBOX}/services`, of(id)));

export const putService = (id: string, name: string, options: Schemas["ServiceOptions"]) =>
  api.PUT(SERVICE, { ...named(id, name), body: options });

export const postRestart = (id: string, name: string) =>
  api.POST(`${SERVICE}/restart`, named(id, name));

export const deleteService = (id: string, name: string) => api.DELETE(SERVICE, named(id, name));

export const readLog = async (id: string, name: string) =>
  (await body(api.GET(`${SERVICE}/log`, { ...named(id, name), parseAs: "text" }))) ?? "";

/** Asks a process to end, and waits a few seconds for it to. */
export function endProcess(id: string, pid: number) {
  const command = `kill ${pid} && timeout 5 sh -c 'while kill -0 ${pid}; do sleep 0.1; done'`;
  return api.POST(`${SANDBOX}/exec`, { ...of(id), body: { command } });
}
