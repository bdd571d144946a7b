import { Keyboard } from "lucide-react";
import { useState } from "react";
import { DocumentStatus } from "../editor/DocumentStatus";
import { PortsStatus } from "../ports/PortsStatus";
import { SleepStatus } from "../sleep/SleepStatus";
import { IconButton } from "../ui/Button";
import { UsageMeters } from "../usage/UsageMeters";
import { KeysDialog } from "./KeysDialog";
import { useModel, useSession } from "./model";
import { useStore } from "./store";

export function StatusBar() {
  const { state, phase } = useSession();
  const { sandbox } = state;
  const { documents, timeline } = useModel();
  const { active } = useStore(documents);
  const { diff } = useStore(timeline);
  const [showKeys, setShowKeys] = useState(false);
  return (
    <footer className="status-bar">
      {sandbox && phase !== "deleted" && (
        <>
          <UsageMeters sandbox={sandbox} />
          {sandbox.state !== "starting" && !sandbox.progress && <SleepStatus sandbox={sandbox} />}
          <PortsStatus />
        </>
      )}
      <div className="status-items">
        {active && !diff && <DocumentStatus document={active} />}
        <IconButton
          icon={Keyboard}
          label="Keyboard shortcuts"
          small
          onClick={() => setShowKeys(true)}
        />
      </div>
      {showKeys && <KeysDialog onClose={() => setShowKeys(false)} />}
    </footer>
  );
}
