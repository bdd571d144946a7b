import { useSession } from "../workbench/model";
import { useForkStart } from "./forkStart";

export function ForkTag() {
  const { sandbox } = useSession().state;
  const start = useForkStart();
  if (!start) return null;
  return (
    <span className="tag fork-tag" title={start.detail}>
      {sandbox?.kept_processes ? "Kept its programs" : "Started from its disk"}
      <span className="visually-hidden">. {start.detail}</span>
    </span>
  );
}
