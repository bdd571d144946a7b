import type { AddPanelOptions, DockviewApi } from "dockview";
import type { AnyTabKind, Place, Tab } from "../workbench/registry";
import { isNarrow } from "../workbench/width";

export type Direction = "left" | "right" | "above" | "below";

const BELOW_SHARE = 0.38;
const BESIDE_SHARE = 0.5;

/** A phone has no room beside the code. */
export function placeOf({ place = "code" }: AnyTabKind): Place {
  return place === "beside" && isNarrow() ? "code" : place;
}

/** Where the first tab of a place goes. */
export function newGroupFor(
  api: DockviewApi,
  kind: AnyTabKind,
  tabs: Tab[],
): Pick<AddPanelOptions, "position" | "initialWidth" | "initialHeight"> {
  const place = placeOf(kind);
  if (place === "code") return { position: { direction: "above" } };
  if (place === "beside") {
    return {
      position: { direction: "right" },
      initialWidth: api.width * (kind.share ?? BESIDE_SHARE),
    };
  }
  const code = tabs.find(({ kind }) => placeOf(kind) === "code");
  return {
    position: code ? { referencePanel: code.id, direction: "below" } : { direction: "below" },
    initialHeight: api.height * BELOW_SHARE,
  };
}

/** Moves the tabs into the default layout. Moving, unlike loading a layout, keeps what they show. */
export function arrange(api: DockviewApi, tabs: Tab[]): void {
  api.exitMaximizedGroup();
  const inOrder = api.groups.flatMap(({ panels }) => panels);
  const gather = (place: Place, direction: Direction) => {
    const members = tabs.filter(({ kind }) => placeOf(kind) === place).map(({ id }) => id);
    if (members.length === 0) return;
    const group = api.addGroup({ direction });
    for (const panel of inOrder) if (members.includes(panel.id)) panel.api.moveTo({ group });
    api.getPanel(members[0] as string)?.api.setActive();
    return group;
  };
  gather("code", "above");
  const below = gather("below", "below");
  const beside = gather("beside", "right");
  beside?.api.setSize({ width: api.width * BESIDE_SHARE });
  below?.api.setSize({ height: api.height * BELOW_SHARE });
  if (tabs[0]) api.getPanel(tabs[0].id)?.api.setActive();
}
