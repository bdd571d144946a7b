import { FormDialog } from "../ui/Dialog";
import { TextAreaField } from "../ui/Field";
import { MODIFIER } from "../workbench/keys";
import type { Clipboard } from "./clipboard";

/** For input methods, and for browsers that keep their clipboard from the page. */
export function ClipboardDialog({ clipboard, onClose }: { clipboard: Clipboard; onClose(): void }) {
  return (
    <FormDialog
      title="The desktop's clipboard"
      action="Set clipboard"
      onClose={onClose}
      onSubmit={async (form) => clipboard.send(String(form.get("text")))}
    >
      <TextAreaField
        label="Text"
        name="text"
        rows={7}
        defaultValue={clipboard.state.text}
        hint={`${MODIFIER}+C and ${MODIFIER}+V also work on the screen itself, in any language.`}
        data-autofocus
      />
    </FormDialog>
  );
}
