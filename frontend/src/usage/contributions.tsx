import { useSession } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { USAGE_HISTORY } from "./MemoryNotice";
import { UsageMeters } from "./UsageMeters";

function Meters() {
  const { sandbox } = useSession().state;
  return sandbox && <UsageMeters sandbox={sandbox} />;
}

export default {
  commands: [
    {
      id: "view.usage",
      title: "View: CPU, memory and disk",
      run: () => document.getElementById(USAGE_HISTORY)?.showPopover(),
    },
  ],
  statusItems: [{ id: "usage", order: 10, View: Meters }],
} satisfies Contributions;
