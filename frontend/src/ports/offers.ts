import { Plug } from "lucide-react";
import type { Preview } from "../preview/preview";
import { toast } from "../ui/toasts";
import type { Ports } from "./ports";

/** From here up the kernel hands ports out, to debuggers and the like, and rarely to a site. */
const FIRST_EPHEMERAL = 32_768;

/** Offers the preview of each port that opens while the page is up, once. */
export function offerNewPorts(ports: Ports, preview: Preview): void {
  let known: Set<number> | undefined;
  ports.subscribe(() => {
    const { listening } = ports.state;
    if (!listening) return;
    known ??= new Set(listening.map(({ port }) => port));
    for (const { port, program, url } of listening) {
      if (known.has(port)) continue;
      known.add(port);
      if (!url || port >= FIRST_EPHEMERAL || port === preview.state.address?.port) continue;
      toast(`Port ${port} is open`, {
        icon: Plug,
        detail: program ?? undefined,
        action: { label: "Open preview", onClick: () => preview.open({ port, path: "/" }) },
      });
    }
  });
}
