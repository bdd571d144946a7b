import { mount } from "../ui/mount";
import { focusArea } from "./focus";
import { handlePageKey } from "./keys";
import { createModel, type Model, ModelContext } from "./model";
import { Workbench } from "./Workbench";
import "./workbench.css";

function listenToPage({ documents }: Model): void {
  addEventListener("keydown", (event) => {
    handlePageKey(event, () => void documents.state.active?.save());
  });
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
  focusArea(model.documents.state.active ? "editor" : "terminal");
  void model.session.refresh();
  return (
    <ModelContext value={model}>
      <Workbench />
    </ModelContext>
  );
});
