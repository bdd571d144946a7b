import { Plug } from "lucide-react";
import { plural } from "../ui/plural";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";

export function PortsStatus() {
  const { ports, side } = useModel();
  const { listening, shared } = useStore(ports);
  const exposed = shared.filter((each) => each.public).length;
  const open = listening?.length ?? 0;
  if (!useSession().canEdit || (!open && !exposed)) return null;
  return (
    <button
      type="button"
      className="status-button"
      title="Show the ports"
      onClick={() => side.show("Ports")}
    >
      <Plug size={13} aria-hidden />
      {open > 0 ? plural(open, "port") : plural(exposed, "public port")}
      {open > 0 && exposed > 0 && ` · ${exposed} public`}
    </button>
  );
}
