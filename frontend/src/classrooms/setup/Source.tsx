import { ExternalLink } from "lucide-react";
import { api } from "../../api/client";
import { list, type Sandbox } from "../../dashboard/sandboxes";
import { ask } from "../../ui/ask";
import { FormDialog } from "../../ui/Dialog";
import { SelectField } from "../../ui/Field";
import { ActionButton } from "../ActionButton";
import { inAssignment } from "../api";
import { Card } from "../Card";
import { textIn } from "../forms";
import { changeAssignment, type SetupProps } from "./api";

/** Previews and practice sandboxes are under a classroom's rules, and cannot be handed out. */
export const usableSandboxes = async () => (await list()).filter((each) => !each.is_supervised);

interface SandboxFieldProps {
  sandboxes: Sandbox[];
  /** What choosing none of them gives. */
  fresh: string;
  chosen?: string | null;
}

export function SandboxField({ sandboxes, fresh, chosen }: SandboxFieldProps) {
  return (
    <SelectField
      label="Prepare it in"
      name="sandbox"
      defaultValue={chosen ?? ""}
      hint="Students get a copy of its whole disk, less hidden files, keys and shell history."
    >
      <option value="">{fresh}</option>
      {sandboxes.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </SelectField>
  );
}

/** The teacher's sandbox, from which handouts are made. */
export function Source({ assignment, setup, onChanged }: SetupProps) {
  const { sandbox_id, published, draft } = setup;

  async function submit(form: FormData) {
    const sandbox = textIn(form, "sandbox");
    if (sandbox) await changeAssignment(assignment.id, { sandbox });
    else await api.POST("/api/v1/assignments/{assignment_id}/sandbox", inAssignment(assignment.id));
    await onChanged();
  }

  async function choose() {
    const sandboxes = await usableSandboxes();
    const fresh = published || draft ? "A new sandbox, from the latest handout" : "A new sandbox";
    void ask((done) => (
      <FormDialog title="Choose a sandbox" action="Use it" onSubmit={submit} onClose={done}>
        <SandboxField sandboxes={sandboxes} fresh={fresh} chosen={sandbox_id} />
      </FormDialog>
    ));
  }

  return (
    <Card
      title="Starter files"
      about={
        sandbox_id
          ? "Put the code, data and packages in your sandbox. Each student gets a copy of it."
          : "Its sandbox was deleted, or is a colleague's. To change the files, you need one of your own."
      }
      actions={
        <>
          <ActionButton
            variant={sandbox_id ? "ghost" : "default"}
            failure="Could not list your sandboxes"
            run={choose}
          >
            {sandbox_id ? "Use another" : "Choose a sandbox"}
          </ActionButton>
          {sandbox_id && (
            <a className="button" href={`/s/${sandbox_id}`} target="_blank" rel="noopener">
              Open the sandbox
              <ExternalLink aria-hidden />
            </a>
          )}
        </>
      }
    />
  );
}
