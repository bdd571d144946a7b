import { useSession } from "../workbench/model";
import { SideSections } from "../workbench/SideSections";
import { ContactList } from "./ContactList";
import { Egress } from "./Egress";
import { PrivateNetwork } from "./PrivateNetwork";
import "./network.css";

export default function NetworkPanel() {
  const network = useSession().state.sandbox?.network;
  if (!network) return null;
  return (
    <SideSections title="Network">
      <Egress network={network} />
      <PrivateNetwork network={network} />
      <ContactList network={network} />
    </SideSections>
  );
}
