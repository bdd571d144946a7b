import { CodeXml } from "lucide-react";
import { lazy } from "react";
import { FileDocument } from "../editor/document";
import { isWithin } from "../files/paths";
import { inReach } from "../sharing/contributions";
import { Button } from "../ui/Button";
import { runCommand } from "../workbench/commands";
import { showDialog } from "../workbench/dialogs";
import { saveEdits } from "../workbench/lifecycle";
import { type Model, useModel, useSession } from "../workbench/model";
import type { Contributions } from "../workbench/registry";
import type { Options } from "./settings";

const EmbedDialog = lazy(() => import("./EmbedDialog"));

/** The file in front, and the lines that are selected in it. */
function inFront({ documents }: Model, folder: string): Partial<Options> {
  const { active } = documents.state;
  if (!active || !isWithin(active.state.path, folder)) return {};
  const file = active.state.path.slice(folder.length + 1);
  if (!(active instanceof FileDocument)) return { file, view: "notebook" };
  const state = active.state.buffer?.pane?.view.state;
  if (!state || state.selection.main.empty) return { file };
  const { from, to } = state.selection.main;
  const numbers = [from, to - 1].map((position) => state.doc.lineAt(position).number);
  return { file, lines: [...new Set(numbers)].join("-") };
}

function showEmbeds(model: Model): void {
  const { sandbox } = model.session.state;
  if (!sandbox) return;
  const source = { sandboxId: sandbox.id, saveEdits: () => saveEdits(model) };
  const suggested = inFront(model, sandbox.folder);
  showDialog((close) => (
    <EmbedDialog name={sandbox.name} source={source} suggested={suggested} onClose={close} />
  ));
}

function EmbedButton() {
  const model = useModel();
  if (!useSession().isOwner) return null;
  return (
    <Button
      variant="ghost"
      icon={CodeXml}
      title="Put this sandbox in a web page"
      aria-haspopup="dialog"
      disabled={!inReach(model)}
      onClick={() => runCommand(model, "sandbox.embed")}
    >
      Embed
    </Button>
  );
}

export default {
  headerItems: [{ id: "embed", order: 91, View: EmbedButton }],
  commands: [
    {
      id: "sandbox.embed",
      title: "Sandbox: Embed…",
      when: (model) => model.session.isOwner && inReach(model),
      run: showEmbeds,
    },
  ],
} satisfies Contributions;
