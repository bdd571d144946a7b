import { Monitor } from "lucide-react";
import { lazy } from "react";
import { mirrorTab } from "../dock/actions";
import { focusArea } from "../workbench/focus";
import type { Contributions, TabKind } from "../workbench/registry";

const DESKTOP_TAB: TabKind<null> = {
  name: "desktop",
  place: "beside",
  area: "desktop",
  View: lazy(() => import("./DesktopPanel")),
  useLabel: () => ({ icon: Monitor, name: "Desktop" }),
  close: ({ desktop }) => desktop.close(),
};

export default {
  tabs: [DESKTOP_TAB],
  start: ({ dock, desktop }) => mirrorTab(dock, DESKTOP_TAB, desktop, ({ open }) => open),
  commands: [
    {
      id: "desktop.open",
      title: "View: Desktop",
      when: ({ session }) => session.usable,
      run({ desktop }) {
        desktop.open();
        focusArea("desktop");
      },
    },
  ],
} satisfies Contributions;
