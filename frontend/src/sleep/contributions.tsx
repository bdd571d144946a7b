import { useSession } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { SleepStatus } from "./SleepStatus";

function Status() {
  const { sandbox } = useSession().state;
  const settled = sandbox && sandbox.state !== "starting" && !sandbox.progress;
  return settled && <SleepStatus sandbox={sandbox} />;
}

export default {
  statusItems: [{ id: "sleep", order: 20, View: Status }],
} satisfies Contributions;
