import { Plug } from "lucide-react";
import type { Preview } from "../preview/preview";
import { toast } from "../ui/toasts";
import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import type { Listening } from "./api";
import type { Ports } from "./ports";

/** From here up the kernel hands ports out, to debuggers and the like, and rarely to a site. */
const FIRST_EPHEMERAL = 32_768;

export const mayBeASite = ({ port, url }: Listening) => !!url && port < FIRST_EPHEMERAL;

/** Offers the preview of each port that opens while the page is up, once. */
export function offerNewPorts(ports: Ports, preview: Preview): void {
  let known: Set<number> | undefined;
  ports.subscribe(() => {
    const { listening } = ports.state;
    if (!listening) return;
    known ??= new Set(listening.map(({ port }) => port));
    for (const each of listening) {
      const { port, program } = each;
      if (known.has(port)) continue;
      known.add(port);
      if (!mayBeASite(each) || port === preview.state.address?.port) continue;
      toast(`Port ${port} is open`, {
        icon: Plug,
        detail: program ?? undefined,
        action: { label: "Open preview", onClick: () => preview.open({ port, path: "/" }) },
      });
    }
  });
}

/** On the first visit, a template's or a repository's own app opens by itself once it listens. */
export function showDeclaredApp(
  { ports, preview }: { ports: Ports; preview: Preview },
  session: Session,
  storage: SandboxStorage,
): void {
  ports.subscribe(() => {
    const { sandbox } = session.state;
    if (!sandbox || storage.read("shownApp")) return;
    const ofTemplate = sandbox.template === "base" ? [] : sandbox.services.map(({ port }) => port);
    const declared = [...(sandbox.setup?.ports ?? []), ...ofTemplate];
    const app = ports.state.listening?.find(({ port, url }) => url && declared.includes(port));
    if (app && storage.write("shownApp", true) && !preview.state.address) {
      preview.open({ port: app.port, path: "/" });
    }
  });
}
