import { IconButton } from "../ui/Button";
import { plural } from "../ui/plural";
import { useModel, useSession } from "./model";
import { registry, type SideViewKind } from "./registry";
import { useStore } from "./store";
import { isNarrow } from "./width";

/** Chooses what the side panel shows, and marks the panels that have news. */
export function SideRail() {
  const model = useModel();
  useSession();
  const views = registry.sideViews().filter(({ when }) => when?.(model) ?? true);
  return (
    <nav className="side-rail" aria-label="Side panels">
      {views.map((view) => (
        <Choice key={view.name} {...view} />
      ))}
    </nav>
  );
}

const noBadge = () => ({ count: 0, noun: "", calm: false });

function Choice({ name, icon, useBadge = noBadge }: SideViewKind) {
  const { side } = useModel();
  const { view, open } = useStore(side);
  const { count, noun, calm } = useBadge();
  const shown = open && view === name;
  return (
    <IconButton
      icon={icon}
      label={count ? `${name}, ${plural(count, noun)}` : name}
      aria-pressed={shown}
      data-count={count ? (count > 9 ? "9+" : count) : undefined}
      data-calm={calm}
      onClick={() => (shown && isNarrow() ? side.hide() : side.show(name))}
      onDoubleClick={() => side.hide()}
    />
  );
}
