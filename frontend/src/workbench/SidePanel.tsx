import { lazy, Suspense } from "react";
import { FilesPanel } from "../files/FilesPanel";
import { Spinner } from "../ui/Spinner";
import { useModel } from "./model";
import { useStore } from "./store";

const PANELS = {
  Files: FilesPanel,
  Timeline: lazy(() => import("../timeline/TimelinePanel")),
  Ports: lazy(() => import("../ports/PortsPanel")),
  Network: lazy(() => import("../network/NetworkPanel")),
  Secrets: lazy(() => import("../secrets/SecretsPanel")),
};

export function SidePanel() {
  const { view } = useStore(useModel().side);
  const Shown = PANELS[view];
  const loading = (
    <div className="panel side-panel">
      <div className="panel-bar">
        <h2 className="panel-title">{view}</h2>
      </div>
      <Spinner label="Loading…" />
    </div>
  );
  return (
    <Suspense fallback={loading}>
      <Shown />
    </Suspense>
  );
}
