import type { Model } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import { configure, run, stop } from "./actions";
import { RunButton } from "./RunButton";

const mayRun = ({ session }: Model) => session.canEdit && session.usable;

export default {
  headerItems: [{ id: "run", order: 10, View: RunButton }],
  commands: [
    {
      id: "run.start",
      title: "Run: Run the project",
      keys: ["Mod+F5"],
      global: true,
      when: mayRun,
      run: (model) => run(model),
    },
    {
      id: "run.stop",
      title: "Run: Stop",
      keys: ["Shift+F5"],
      global: true,
      when: (model) => mayRun(model) && model.runner.state.running !== null,
      run: stop,
    },
    { id: "run.configure", title: "Run: Configure…", when: mayRun, run: configure },
  ],
  commandsNow: ({ runner }) =>
    (runner.state.choices?.items ?? []).map((runnable) => ({
      id: `run.choice.${encodeURIComponent(runnable.name)}`,
      title: `Run: ${runnable.name}`,
      when: mayRun,
      run: (model) => run(model, runnable),
    })),
} satisfies Contributions;
