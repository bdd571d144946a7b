import { Keyboard } from "lucide-react";
import { useState } from "react";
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
          {sandbox.template} · {sandbox.cpus} CPU · {size(sandbox.memory_mb)} memory ·{" "}
          {size(sandbox.disk_mb)} disk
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

function size(megabytes: number): string {
  return megabytes < 1024 ? `${megabytes} MB` : `${+(megabytes / 1024).toFixed(1)} GB`;
}
