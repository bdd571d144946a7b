import { Plus, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { type Choices, loadChoices, OptionsDialog } from "./OptionsDialog";
import { createAndOpen } from "./sandboxes";
import { useBusy } from "./useBusy";

/** One click for the defaults, and a dialog beside it for anything else. */
export function NewSandbox() {
  const [choices, setChoices] = useState<Choices>();
  const [busy, whileBusy] = useBusy();

  const showOptions = async () =>
    setChoices(await whileBusy(attempt("Could not load the options", loadChoices)));

  return (
    <div className="split-button">
      <CreateButton>New sandbox</CreateButton>
      <IconButton
        variant="primary"
        icon={SlidersHorizontal}
        label="New sandbox with options"
        busy={busy}
        onClick={showOptions}
      />
      {choices && <OptionsDialog choices={choices} onClose={() => setChoices(undefined)} />}
    </div>
  );
}

export function CreateButton({ children }: { children: string }) {
  const [busy, whileBusy] = useBusy();
  const create = () => whileBusy(attempt("Could not create a sandbox", createAndOpen));
  return (
    <Button variant="primary" icon={Plus} busy={busy} onClick={create}>
      {children}
    </Button>
  );
}
