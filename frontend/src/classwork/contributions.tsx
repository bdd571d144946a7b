import { BookOpen, RotateCcw } from "lucide-react";
import { lazy } from "react";
import { join } from "../files/paths";
import { Button } from "../ui/Button";
import { type Model, useModel, useSession } from "../workbench/model";
import type { Command, Contributions } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { ASSIGNMENT_TAB, showPanel } from "./tab";

const WAS_OPENED = "classwork:opened";

const Notices = lazy(() => import("./Notices"));
const actions = () => import("./actions");

function AnyNotices() {
  return useStore(useModel().classwork).part && <Notices />;
}

function AssignmentButton() {
  const model = useModel();
  useStore(model.classwork);
  const { phase } = useSession();
  if (!model.classwork.hasPanel || phase === "revoked" || phase === "deleted") return null;
  return (
    <Button
      variant="ghost"
      icon={BookOpen}
      title="Show the instructions, tests and submissions"
      onClick={() => showPanel(model)}
    >
      Assignment
    </Button>
  );
}

function command(
  action: "runTests" | "submit" | "raiseHand" | "lowerHand" | "chooseReset",
  title: string,
  when: (classwork: Model["classwork"]) => unknown,
): Command {
  return {
    id: `assignment.${action}`,
    title: `Assignment: ${title}`,
    when: ({ classwork }) => !!when(classwork),
    run: async (model) => (await actions())[action](model),
  };
}

function followClasswork(model: Model): void {
  const { classwork, dock, storage } = model;
  if (!classwork.state.isLoaded) return;
  if (!classwork.hasPanel) {
    for (const tab of dock.all(ASSIGNMENT_TAB)) dock.remove(tab);
  } else if (!storage.read(WAS_OPENED)) {
    storage.write(WAS_OPENED, true);
    openStarterFile(model);
    showPanel(model, undefined, false);
  }
}

/** Only where it is plain which of the handout's files to begin with. */
function openStarterFile({ classwork, documents }: Model): void {
  const { work, resettable } = classwork.state;
  const visible = resettable.filter((name) => !/(^|\/)\./.test(name));
  const name = visible.length === 1 ? visible[0] : visible.find((each) => /^main\.\w+$/.test(each));
  if (name && work?.folder) documents.open(join(work.folder, name));
}

export default {
  tabs: [ASSIGNMENT_TAB],
  notices: [{ id: "classwork", order: 10, View: AnyNotices }],
  headerItems: [{ id: "assignment", order: 80, View: AssignmentButton }],
  commands: [
    {
      id: "assignment.show",
      title: "View: Assignment",
      when: ({ classwork }) => classwork.hasPanel,
      run: (model) => showPanel(model),
    },
    command("runTests", "Run tests", ({ hasVisibleTests }) => hasVisibleTests),
    command("submit", "Submit…", ({ ownWork }) => ownWork),
    command("raiseHand", "Raise hand…", ({ ownWork }) => ownWork && !ownWork.hand_raised_at),
    command("lowerHand", "Lower hand", ({ ownWork }) => ownWork?.hand_raised_at),
    command("chooseReset", "Reset a file…", ({ state }) => state.resettable.length),
  ],
  fileMenu(model, path) {
    const { work, resettable } = model.classwork.state;
    const name = resettable.find((each) => join(work?.folder ?? "", each) === path);
    if (!name) return [];
    const onSelect = async () => (await actions()).askAndReset(model, name);
    return [{ label: "Reset to the handout…", icon: RotateCcw, onSelect }];
  },
  start(model) {
    model.classwork.subscribe(() => followClasswork(model));
    void model.classwork.reload();
  },
} satisfies Contributions;
