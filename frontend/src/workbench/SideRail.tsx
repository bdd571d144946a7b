import { Files, Globe, History, KeyRound, type LucideIcon, Plug } from "lucide-react";
import { IconButton } from "../ui/Button";
import { plural } from "../ui/plural";
import { useModel } from "./model";
import type { SideView } from "./side";
import { useStore } from "./store";

/** Chooses what the side panel shows, and marks the panels that have news. */
export function SideRail() {
  const { ports, contacts } = useModel();
  const ended = useStore(ports).services.filter(
    ({ state, exit_code }) => state === "failed" || (state === "exited" && exit_code !== 0),
  ).length;
  const { unseen } = useStore(contacts);
  return (
    <nav className="side-rail" aria-label="Side panels">
      <Choice view="Files" icon={Files} />
      <Choice view="Timeline" icon={History} />
      <Choice view="Ports" icon={Plug} count={ended} noun="failed service" />
      <Choice view="Network" icon={Globe} count={unseen} noun="new refusal" />
      <Choice view="Secrets" icon={KeyRound} />
    </nav>
  );
}

interface ChoiceProps {
  view: SideView;
  icon: LucideIcon;
  count?: number;
  noun?: string;
}

function Choice({ view, icon, count, noun = "" }: ChoiceProps) {
  const { side } = useModel();
  return (
    <IconButton
      icon={icon}
      label={count ? `${view}, ${plural(count, noun)}` : view}
      aria-pressed={useStore(side).view === view}
      data-count={count ? (count > 9 ? "9+" : count) : undefined}
      onClick={() => side.show(view)}
    />
  );
}
