import { allItems, api, body, hasCode, type Schemas } from "../api/client";

export type Embed = Schemas["Embed"];
export type Disk = Schemas["EmbedDisk"];
export type Changes = Partial<Schemas["EmbedChanges"]>;

const ONE = "/api/v1/embeds/{embed_id}";
const one = (embed_id: string) => ({ path: { embed_id } });

export const listEmbeds = (sandbox?: string) =>
  allItems((page) => api.GET("/api/v1/embeds", { params: { query: { ...page, sandbox } } }));

/** The server names a bad item by its place in a list, which the form does not show. */
function quoting(label: string, lists: Record<string, string[] | undefined>) {
  const quote = (place: string, name: string, index: string) => {
    const item = lists[name]?.[Number(index)];
    return item === undefined ? place : `${label}: “${item}”`;
  };
  return (error: unknown): never => {
    if (!hasCode(error, "invalid_request")) throw error;
    throw new Error(error.message.replace(/(\w+)\.(\d+):/g, quote));
  };
}

export const createDraft = (sandbox: string, choices: Pick<Disk, "exclude" | "keep">) =>
  body(api.POST("/api/v1/embeds", { body: { sandbox, draft: true, ...choices } })).catch(
    quoting("Also leave out", choices),
  );

export const changeEmbed = (id: string, changes: Changes) =>
  body(api.PATCH(ONE, { params: one(id), body: changes })).catch(
    quoting("Allowed sites", { origins: changes.origins }),
  );

export const deleteEmbed = (id: string) => api.DELETE(ONE, { params: one(id) });

export const republish = (id: string, draft: string) =>
  body(api.POST(`${ONE}/publish`, { params: one(id), body: { draft, with_options: true } }));

export const readDisk = (id: string, since?: string) =>
  body(api.GET(`${ONE}/disk`, { params: { ...one(id), query: { since } } }));

export const readUsage = (id: string) => body(api.GET(`${ONE}/usage`, { params: one(id) }));
