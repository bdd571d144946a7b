import type * as Commands from "../notebook/commands";
import type { Model } from "../workbench/model";
import type { Command } from "../workbench/registry";
import { NotebookDocument } from "./notebookDocument";

let loaded: typeof Commands | undefined;

/** The commands come with the code for notebooks, which loads only once one is shown. */
export function loadWithNotebooks({ documents }: Model): void {
  const load = () => {
    if (loaded || !(documents.state.active instanceof NotebookDocument)) return;
    // The notebook's own tab reports a failure to load.
    import("../notebook/commands").then(
      (module) => {
        loaded = module;
      },
      () => {},
    );
  };
  documents.subscribe(load);
  load();
}

/** For the palette: what can be done to the notebook in front. */
export function notebookCommands({ documents }: Model): Command[] {
  const { active } = documents.state;
  const notebook =
    active instanceof NotebookDocument && active.state.opened && active.state.loaded?.notebook;
  if (!notebook || !loaded) return [];
  const { COMMANDS, isAllowed } = loaded;
  return Object.entries<Commands.Command>(COMMANDS).map(([name, command]) => ({
    id: `notebook.${name}`,
    title: `Notebook: ${command.label}`,
    when: () => isAllowed(notebook, command) && command.enabled?.(notebook) !== false,
    run: () => command.run(notebook),
  }));
}
