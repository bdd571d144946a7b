import type { EditorView } from "@codemirror/view";
import { Braces } from "lucide-react";
import { FileDocument } from "../editor/document";
import { toast } from "../ui/toasts";
import { currentArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { Command, Contributions } from "../workbench/registry";
import { languages } from "./languages";
import { explain, ProblemCount, ServerButton } from "./Status";
import { problemsTab, referencesTab } from "./tabs";

const START_PATIENCE_MS = 10_000;

function editorOf({ documents }: Model) {
  const { active } = documents.state;
  const view = active instanceof FileDocument && active.state.buffer?.pane?.view;
  return view ? { view, path: active.state.path } : null;
}

function serverOf(model: Model) {
  return languages.state.servers.get(editorOf(model)?.path ?? "");
}

/** A command about the name at the cursor. */
function onName(
  id: string,
  title: string,
  key: string,
  load: () => Promise<(model: Model, view: EditorView) => Promise<void>>,
): Command {
  return {
    id: `language.${id}`,
    title: `Code: ${title}`,
    keys: [key],
    when: (model) => currentArea() === "editor" && model.session.canEdit && !!editorOf(model),
    async run(model) {
      const editor = editorOf(model);
      const status = editor && (await settledServer(editor.path));
      if (!editor || editorOf(model)?.view !== editor.view) return;
      if (!status) toast("This file has no language server", { icon: Braces });
      else if (status.phase !== "ready") explain(status);
      else await (await load())(model, editor.view);
    },
  };
}

/** A key may come in the moment between a file's opening and its server's answer. */
async function settledServer(path: string) {
  const deadline = performance.now() + START_PATIENCE_MS;
  for (;;) {
    const status = languages.state.servers.get(path);
    const isSettled = status ? status.phase !== "starting" : languages.unserved.has(path);
    if (isSettled || performance.now() > deadline) return status;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

const navigation = () => import("./navigation");

export default {
  tabs: [problemsTab, referencesTab],
  statusItems: [
    { id: "problems", order: 5, View: ProblemCount },
    { id: "language-server", order: 150, View: ServerButton },
  ],
  commands: [
    onName(
      "definition",
      "Go to definition",
      "F12",
      async () => (await navigation()).goToDefinition,
    ),
    onName(
      "references",
      "Find references",
      "Shift+F12",
      async () => (await navigation()).findReferences,
    ),
    onName("rename", "Rename symbol", "F2", async () => (await import("./renaming")).rename),
    {
      id: "language.format",
      title: "Code: Format the file",
      keys: ["Alt+Shift+F"],
      when: (model) => model.session.canEdit && editorOf(model) !== null,
      async run(model) {
        const editor = editorOf(model);
        if (editor) await (await import("./formatting")).format(model, editor.path, editor.view);
      },
    },
    {
      id: "language.restart",
      title: "Code: Restart the language server",
      when: (model) => model.session.canEdit && serverOf(model) !== undefined,
      run: (model) => serverOf(model)?.restart(),
    },
    {
      id: "language.problems",
      title: "View: Problems",
      keys: ["Mod+Shift+M"],
      when: ({ session }) => session.canEdit,
      run: ({ dock }) => dock.open(problemsTab, null),
    },
  ],
  keyHints: { Code: { Complete: "Ctrl+Space", "Next problem": "F8" } },
} satisfies Contributions;
