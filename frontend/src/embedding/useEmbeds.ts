import { type Load, useLoad } from "../api/useLoad";
import { usePolling } from "../ui/usePolling";
import { type Embed, listEmbeds } from "./api";

const EVERY_MS = 10_000;

/** The user's embeds, or one sandbox's. Readers send no events, so their usage is polled. */
export function useEmbeds(sandboxId?: string): Load<Embed[]> {
  const embeds = useLoad(() => listEmbeds(sandboxId));
  usePolling(embeds.reload, EVERY_MS);
  return embeds;
}
