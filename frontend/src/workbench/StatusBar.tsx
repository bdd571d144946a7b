import { Keyboard } from "lucide-react";
import { useState } from "react";
import { formatSize } from "../dashboard/size";
import { DocumentStatus } from "../editor/DocumentStatus";
import { IconButton } from "../ui/Button";
import { KeysDialog } from "./KeysDialog";
import { useModel, useSession } from "./model";
import { useStore } from "./store";

export function StatusBar() {
  const { sandbox } = useSession().state;
  const { active } = useStore(useModel().documents);
  const [showKeys, setShowKeys] = useState(false);
  return (
    <footer className="status-bar">
      {sandbox && (
        <span className="status-machine truncate">
          {sandbox.template} · {formatSize(sandbox)}
        </span>
      )}
      <div className="status-items">
        {active && <DocumentStatus document={active} />}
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
