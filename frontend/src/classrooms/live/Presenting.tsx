import { useState } from "react";
import { api, body, hasCode } from "../../api/client";
import { list, type Sandbox } from "../../dashboard/sandboxes";
import { ask } from "../../ui/ask";
import { FormDialog } from "../../ui/Dialog";
import { SelectField } from "../../ui/Field";
import { attempt } from "../../ui/toasts";
import { type AssignmentProps, inAssignment, inClassroom } from "../api";

const ROUTE = "/api/v1/classrooms/{classroom_id}/presentation";
const NEW_PREVIEW = "";

export async function present(props: AssignmentProps): Promise<void> {
  const mine = await attempt("Could not list your sandboxes", list);
  if (mine) await ask((done) => <PresentDialog {...props} mine={mine} onClose={done} />);
}

function PresentDialog(props: AssignmentProps & { mine: Sandbox[]; onClose(): void }) {
  const { classroom, assignment, mine, onChanged, onClose } = props;
  const previewId = assignment.work?.sandbox?.id ?? NEW_PREVIEW;
  const sourceId = assignment.setup?.sandbox_id;
  const [chosen, setChosen] = useState(previewId);
  const [withSecrets, setWithSecrets] = useState(sourceId);

  async function newPreview(): Promise<string> {
    const made = api.POST(
      "/api/v1/assignments/{assignment_id}/preview",
      inAssignment(assignment.id),
    );
    return (await body(made)).work?.sandbox?.id ?? "";
  }

  async function submit(form: FormData) {
    const sandbox = chosen === NEW_PREVIEW ? await newPreview() : chosen;
    try {
      const reveal = form.has("reveal");
      await api.PUT(ROUTE, { ...inClassroom(classroom.id), body: { sandbox, reveal } });
    } catch (error) {
      if (hasCode(error, "holds_hidden_files")) setWithSecrets(sandbox);
      throw error;
    }
    await onChanged();
  }

  return (
    <FormDialog title="Present to the class" action="Present" onSubmit={submit} onClose={onClose}>
      <SelectField
        label="Sandbox"
        hint="Everyone in the class can read its files and watch its terminals, but change nothing."
        value={chosen}
        onChange={(event) => setChosen(event.target.value)}
      >
        <option value={previewId}>
          {previewId === NEW_PREVIEW ? "A new preview" : "Your preview"} of {assignment.title}
        </option>
        {mine
          .filter(({ id }) => id !== previewId)
          .map(({ id, name }) => (
            <option key={id} value={id}>
              {id === sourceId ? `${name} (where you prepare it)` : name}
            </option>
          ))}
      </SelectField>
      {chosen === withSecrets && (
        <label key={chosen} className="checkbox banner warning">
          <input type="checkbox" name="reveal" required />
          Let students read the hidden tests and solutions in it
        </label>
      )}
    </FormDialog>
  );
}
