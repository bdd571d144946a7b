import { useSession } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { UsageMeters } from "./UsageMeters";

function Meters() {
  const { sandbox } = useSession().state;
  return sandbox && <UsageMeters sandbox={sandbox} />;
}

export default {
  statusItems: [{ id: "usage", order: 10, View: Meters }],
} satisfies Contributions;
