import type { ReactNode } from "react";
import { ImportDialog } from "../home/ImportDialog";
import { exportHome } from "../home/transfer";
import { SleepDialog } from "../sleep/SleepDialog";
import { SshDialog } from "../ssh/SshDialog";
import { SaveDialog } from "../templates/SaveDialog";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { showDialog } from "./dialogs";
import { saveEdits } from "./lifecycle";
import type { Model } from "./model";
import type { Command } from "./registry";
import type { Sandbox } from "./session";

type Draw = (props: { sandbox: Sandbox; onClose(): void }, model: Model) => ReactNode;

const isOwner = ({ session }: Model) => session.isOwner && session.phase !== "deleted";

function dialog(id: string, title: string, draw: Draw, when = isOwner): Command {
  return {
    id: `sandbox.${id}`,
    title: `Sandbox: ${title}…`,
    when,
    run(model) {
      const { sandbox } = model.session.state;
      if (sandbox) showDialog((onClose) => draw({ sandbox, onClose }, model));
    },
  };
}

/** What the sandbox's menu offers besides its lifecycle. */
export const SETTINGS_COMMANDS: Command[] = [
  dialog("rename", "Rename", ({ sandbox, onClose }, { session }) => (
    <FormDialog
      title="Rename the sandbox"
      action="Rename"
      onClose={onClose}
      onSubmit={(form) => session.edit({ name: String(form.get("name")) })}
    >
      <Field label="Name" name="name" defaultValue={sandbox.name} required data-autofocus />
    </FormDialog>
  )),
  dialog("sleep", "Sleep and lifetime", (props, { session }) => (
    <SleepDialog {...props} onChanged={() => session.refresh()} />
  )),
  dialog(
    "ssh",
    "Connect with SSH",
    (props) => <SshDialog {...props} />,
    ({ session }) => session.canEdit,
  ),
  dialog("import", "Import home", ({ sandbox, onClose }) => (
    <ImportDialog sandboxId={sandbox.id} onClose={onClose} />
  )),
  dialog("template", "Save as template", (props, model) => (
    <SaveDialog {...props} saveEdits={() => saveEdits(model)} />
  )),
  {
    id: "sandbox.export",
    title: "Sandbox: Export home",
    when: isOwner,
    run: (model) => saveEdits(model).then(() => exportHome(model.session.id)),
  },
];
