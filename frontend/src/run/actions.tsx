import { lazy } from "react";
import { openFile } from "../editor/actions";
import { attempt, toast } from "../ui/toasts";
import { showDialog } from "../workbench/dialogs";
import { focusArea } from "../workbench/focus";
import { saveEdits } from "../workbench/lifecycle";
import type { Model } from "../workbench/model";
import type { RunChoices, Runnable } from "./runner";

const RunDialog = lazy(() => import("./RunDialog"));

/** Saves, then runs `chosen`, or else what the button offers. */
export async function run(model: Model, chosen?: Runnable): Promise<void> {
  const { session, runner } = model;
  await attempt("Could not run the project", () =>
    runner.whileBusy(async () => {
      await session.use();
      await saveEdits(model);
      const choices = await runner.reload();
      if (choices.problem && !chosen) return explainProblem(model, choices);
      if (chosen) runner.pick(chosen);
      const runnable = chosen ?? runner.next;
      if (!runnable) return showSettings(model, choices);
      const service = runner.showService(runnable);
      if (service) {
        const detail = `It is the service ${service}, which you can restart in Ports.`;
        return void toast(`${runnable.name} is already running`, { detail });
      }
      await runner.start(runnable);
      // A script may ask for input. With a server, the user goes on editing.
      if (runnable.kind === "file" || !runnable.port) focusArea("terminal");
    }),
  );
}

export async function stop({ session, runner }: Model): Promise<void> {
  await attempt("Could not stop the run", () =>
    runner.whileBusy(async () => {
      await session.use();
      await runner.stop();
    }),
  );
}

export async function configure(model: Model): Promise<void> {
  await attempt("Could not read how the project is run", async () => {
    await model.session.use();
    await saveEdits(model);
    showSettings(model, await model.runner.reload());
  });
}

function showSettings(model: Model, choices: RunChoices): void {
  showDialog((close) => <RunDialog choices={choices} guess={model.runner.next} onClose={close} />);
}

function explainProblem(model: Model, { problem, settings_path }: RunChoices): void {
  toast("Nothing was run", {
    detail: problem ?? undefined,
    error: true,
    action: { label: "Open the file", onClick: () => openFile(model, settings_path) },
  });
}
