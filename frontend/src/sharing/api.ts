import { allItems, api, body, type Schemas } from "../api/client";

export type Sandbox = Schemas["Sandbox"];
export type Share = Schemas["Share"];
export type Link = Schemas["ShareLink"];
export type Role = Share["role"];

const BOX = "/api/v1/sandboxes/{sandbox_id}";
const PAGE_SIZE = 200;

export interface Access {
  /** Both oldest first. */
  shares: Share[];
  links: Link[];
}

export async function readAccess(sandbox_id: string): Promise<Access> {
  const path = { sandbox_id };
  const [shares, links] = await Promise.all([
    allItems((page) =>
      api.GET(`${BOX}/shares`, { params: { path, query: { ...page, limit: PAGE_SIZE } } }),
    ),
    body(api.GET(`${BOX}/share-links`, { params: { path } })),
  ]);
  return { shares: shares.reverse(), links: links.items };
}

export const listShared = () =>
  allItems((page) =>
    api.GET("/api/v1/shared", { params: { query: { ...page, limit: PAGE_SIZE } } }),
  );

export const giveRole = (sandbox_id: string, username: string, role: Role) =>
  api.PUT(`${BOX}/shares/{username}`, {
    params: { path: { sandbox_id, username } },
    body: { role },
  });

export const removePerson = (sandbox_id: string, username: string) =>
  api.DELETE(`${BOX}/shares/{username}`, { params: { path: { sandbox_id, username } } });

export async function leave(sandboxId: string): Promise<void> {
  const { username } = await body(api.GET("/api/v1/me"));
  await removePerson(sandboxId, username);
}

export const createLink = (sandbox_id: string, role: Role) =>
  body(api.POST(`${BOX}/share-links`, { params: { path: { sandbox_id } }, body: { role } }));

export const revokeLink = (sandbox_id: string, link_id: string) =>
  api.DELETE(`${BOX}/share-links/{link_id}`, { params: { path: { sandbox_id, link_id } } });

export const setFolder = (sandbox_id: string, folder: string) =>
  body(api.PATCH(BOX, { params: { path: { sandbox_id } }, body: { folder } }));
