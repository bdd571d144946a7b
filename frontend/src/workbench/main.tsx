import fileTabs from "../editor/fileTab";
import { mount } from "../ui/mount";
import { listenToKeys } from "./commands";
import { focusArea } from "./focus";
import { createModel, type Model, ModelContext } from "./model";
import { type Contributions, register } from "./registry";
import { Workbench } from "./Workbench";
import "./workbench.css";

const found = import.meta.glob<Contributions>("../*/contributions.{ts,tsx}", {
  eager: true,
  import: "default",
});
const features: Contributions[] = [fileTabs, ...Object.values(found)];
features.forEach(register);

function listenToPage({ documents }: Model): void {
  addEventListener("focus", () => documents.state.active?.sync());
  // A hidden page can be discarded with no further event.
  document.addEventListener("visibilitychange", () => document.hidden && void documents.saveAll());
  addEventListener("beforeunload", (event) => {
    if (!documents.keepDrafts()) event.preventDefault();
  });
}

mount(({ sandboxId }) => {
  if (!sandboxId) throw new Error("The page names no sandbox.");
  const model = createModel(sandboxId);
  listenToPage(model);
  listenToKeys(model);
  for (const feature of features) feature.start?.(model);
  focusArea(model.documents.state.active ? "editor" : "terminal");
  void model.session.refresh();
  return (
    <ModelContext value={model}>
      <Workbench />
    </ModelContext>
  );
});
