import { CircleAlert, Waypoints } from "lucide-react";
import { lazy } from "react";
import type { TabKind } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { languages } from "./languages";

export const problemsTab: TabKind<null> = {
  name: "problems",
  place: "below",
  View: lazy(async () => ({ default: (await import("./Lists")).Problems })),
  useLabel() {
    const count = [...useStore(languages).problems.values()].flat().length;
    return { icon: CircleAlert, name: "Problems", note: count ? String(count) : undefined };
  },
};

export const referencesTab: TabKind<null> = {
  name: "references",
  place: "below",
  View: lazy(async () => ({ default: (await import("./Lists")).References })),
  // What it listed is gone after a reload.
  accepts: () => false,
  useLabel: () => ({
    icon: Waypoints,
    name: "References",
    note: useStore(languages).references?.name,
  }),
};
