import { Suspense } from "react";
import { Spinner } from "../ui/Spinner";
import { useModel } from "./model";
import { registry } from "./registry";
import { useStore } from "./store";

export function SidePanel() {
  const { view } = useStore(useModel().side);
  const View = registry.sideViews().find(({ name }) => name === view)?.View;
  const loading = (
    <div className="panel side-panel">
      <div className="panel-bar">
        <h2 className="panel-title">{view}</h2>
      </div>
      <Spinner label="Loading…" />
    </div>
  );
  return <Suspense fallback={loading}>{View && <View />}</Suspense>;
}
