import { FileDiff, History } from "lucide-react";
import { lazy } from "react";
import { mirrorTab } from "../dock/actions";
import { baseName, displayPath } from "../files/paths";
import { toast } from "../ui/toasts";
import { useModel } from "../workbench/model";
import type { Contributions, TabKind } from "../workbench/registry";
import { useStore } from "../workbench/store";

const DiffView = lazy(() => import("./DiffView"));

const DIFF_TAB: TabKind<null> = {
  name: "checkpoint-diff",
  View() {
    const { diff } = useStore(useModel().timeline);
    return diff && <DiffView key={`${diff.checkpoint.id}:${diff.path}`} {...diff} />;
  },
  useLabel() {
    const path = useStore(useModel().timeline).diff?.path ?? "";
    return { icon: FileDiff, name: baseName(path), note: "changes", title: displayPath(path) };
  },
  close: ({ timeline }) => timeline.showDiff(null),
};

export default {
  tabs: [DIFF_TAB],
  commands: [
    {
      id: "timeline.checkpoint",
      title: "Sandbox: Take a checkpoint",
      when: ({ session }) => session.canEdit && session.usable,
      async run(model) {
        const { takeCheckpoint } = await import("./actions");
        if (await takeCheckpoint(model, "")) toast("Took a checkpoint");
      },
    },
  ],
  sideViews: [
    {
      name: "Timeline",
      icon: History,
      order: 40,
      when: ({ session }) => session.canUndo,
      View: lazy(() => import("./TimelinePanel")),
    },
  ],
  start({ dock, timeline, side }) {
    mirrorTab(dock, DIFF_TAB, timeline, ({ diff, diffsShown }) => diff && diffsShown);
    side.subscribe(() => side.state.view === "Timeline" && void timeline.reload());
  },
} satisfies Contributions;
