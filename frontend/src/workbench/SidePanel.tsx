import { lazy, Suspense } from "react";
import { FilesPanel } from "../files/FilesPanel";
import { Spinner } from "../ui/Spinner";
import { useModel } from "./model";
import { SideSwitch } from "./SideSwitch";
import { useStore } from "./store";

const TimelinePanel = lazy(() => import("../timeline/TimelinePanel"));

export function SidePanel() {
  const { open } = useStore(useModel().timeline);
  if (!open) return <FilesPanel />;
  const loading = (
    <div className="panel side-panel">
      <div className="panel-bar">
        <SideSwitch />
      </div>
      <Spinner label="Loading checkpoints…" />
    </div>
  );
  return (
    <Suspense fallback={loading}>
      <TimelinePanel />
    </Suspense>
  );
}
