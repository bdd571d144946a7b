import { Plug } from "lucide-react";
import { plural } from "../ui/plural";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";

export function PortsStatus() {
  const { ports, side } = useModel();
  const { listening, shared } = useStore(ports);
  const exposed = shared.filter((each) => each.public).length;
  if (!listening?.length && !exposed) return null;
  return (
    <button
      type="button"
      className="status-button"
      title="Show the ports"
      onClick={() => side.show("Ports")}
    >
      <Plug size={13} aria-hidden />
      {plural(listening?.length ?? 0, "port")}
      {exposed > 0 && ` · ${exposed} public`}
    </button>
  );
}
