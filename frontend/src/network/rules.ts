import { api, type Schemas } from "../api/client";
import type { Session } from "../workbench/session";

export type Network = Schemas["Network"];

export async function allow(session: Session, rule: string): Promise<void> {
  const params = { path: { sandbox_id: session.id } };
  await api.POST("/api/v1/sandboxes/{sandbox_id}/network/allow", { params, body: { rule } });
  await session.refresh();
}
