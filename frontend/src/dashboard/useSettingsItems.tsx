import { Download, Moon, Package, SquareTerminal, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ImportDialog } from "../home/ImportDialog";
import { exportHome } from "../home/transfer";
import { SleepDialog } from "../sleep/SleepDialog";
import { SshDialog } from "../ssh/SshDialog";
import { SaveDialog } from "../templates/SaveDialog";
import type { MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import type { Sandbox } from "./sandboxes";

/** The items that a sandbox's menu has on both the dashboard and the workbench, and their dialog. */
export function useSettingsItems(
  sandbox: Sandbox,
  onChanged: () => Promise<void>,
  saveEdits?: () => Promise<void>,
): [items: MenuItem[], dialog: ReactNode] {
  const [open, setOpen] = useState<"sleep" | "import" | "save" | "ssh">();
  const close = () => setOpen(undefined);
  const disabled = sandbox.state === "failed";
  const download = () =>
    attempt("Could not export the home", async () => {
      await saveEdits?.();
      await exportHome(sandbox.id);
    });
  const forEditors: MenuItem[] = [
    { label: "Connect with SSH", icon: SquareTerminal, disabled, onSelect: () => setOpen("ssh") },
    { label: "Export home", icon: Download, disabled, onSelect: download },
    { label: "Import home", icon: Upload, disabled, onSelect: () => setOpen("import") },
  ];
  const forOwners: MenuItem[] = [
    { label: "Sleep and lifetime", icon: Moon, separated: true, onSelect: () => setOpen("sleep") },
    ...forEditors,
    { label: "Save as template", icon: Package, disabled, onSelect: () => setOpen("save") },
  ];
  const dialogs = {
    sleep: <SleepDialog sandbox={sandbox} onChanged={onChanged} onClose={close} />,
    ssh: <SshDialog sandbox={sandbox} onClose={close} />,
    import: <ImportDialog sandboxId={sandbox.id} onClose={close} />,
    save: <SaveDialog sandbox={sandbox} saveEdits={saveEdits} onClose={close} />,
  };
  const items = { owner: forOwners, editor: forEditors, viewer: [], fork: [] }[sandbox.role];
  return [items, open && items.length > 0 && dialogs[open]];
}
