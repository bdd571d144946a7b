import { useEffect, useState } from "react";
import { api, body } from "../api/client";
import { useSession } from "../workbench/model";
import type { Sandbox } from "../workbench/session";

export interface ForkStart {
  title: string;
  detail: string;
}

/** By the `disk_only` of its `sandbox.created` entry. */
const CAUSES: Record<string, string> = {
  not_a_microvm: "Only a microVM’s programs carry on in its forks.",
  other_runtime: "Programs cannot move to another runtime.",
  other_owner: "A fork never gets another person’s memory, which may hold secrets.",
  asked: "It was forked without memory.",
};

/** How this fork began, until it first stops. Null for any other sandbox. */
export function useForkStart(): ForkStart | null {
  const { id, live, canEdit, state } = useSession();
  const [created, setCreated] = useState<Record<string, unknown>>();
  const { sandbox } = state;
  const asks = live && canEdit && Boolean(sandbox?.parent_id);
  useEffect(() => {
    setCreated(undefined);
    if (!asks) return;
    const params = { path: { sandbox_id: id } };
    // `kept_processes` is about the latest start, so the history must show that it was the first.
    body(api.GET("/api/v1/sandboxes/{sandbox_id}/audit", { params })).then(
      ({ items }) => {
        const latest = items.find(({ action }) => /^sandbox\.(created|stopped)$/.test(action));
        if (latest?.action === "sandbox.created") setCreated(latest.details);
      },
      () => {},
    );
  }, [id, asks]);
  if (!sandbox || !created) return null;
  if (sandbox.kept_processes) {
    const detail = "Its terminals, servers and notebook variables carry on from the original’s.";
    return { title: "This fork kept its running programs", detail };
  }
  return { title: "This fork started from its disk", detail: causeOf(sandbox, created) };
}

function causeOf({ problem, checkpoint_id }: Sandbox, created: Record<string, unknown>): string {
  // A copy of somebody else's sandbox is made as a new one is, with no parent.
  const cause = CAUSES[created.parent ? String(created.disk_only) : "other_owner"];
  if (cause) return cause;
  if (problem?.code === "memory_not_restored") return problem.detail;
  return checkpoint_id
    ? "Its checkpoint holds no running programs."
    : "The original had no running programs to pass on.";
}
