import { Plug } from "lucide-react";
import { lazy } from "react";
import { useModel } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { PortsStatus } from "./PortsStatus";

export default {
  sideViews: [
    {
      name: "Ports",
      icon: Plug,
      order: 50,
      when: ({ session }) => session.canEdit,
      View: lazy(() => import("./PortsPanel")),
      useBadge() {
        const ended = useStore(useModel().ports).services.filter(
          ({ state, exit_code }) => state === "failed" || (state === "exited" && exit_code !== 0),
        );
        return { count: ended.length, noun: "failed service" };
      },
    },
  ],
  statusItems: [{ id: "ports", order: 30, View: PortsStatus }],
} satisfies Contributions;
