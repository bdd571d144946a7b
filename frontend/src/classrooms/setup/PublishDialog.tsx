import { useState } from "react";
import { messageOf } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { formatBytes } from "../../dashboard/size";
import { Button } from "../../ui/Button";
import { Dialog, DialogActions, FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { plural } from "../../ui/plural";
import { Spinner } from "../../ui/Spinner";
import { toast } from "../../ui/toasts";
import type { Push } from "../api";
import { textIn } from "../forms";
import { publish, type SetupProps } from "./api";
import { PushProgress, PushResults } from "./PushResults";

const MOST_FILES = 200;

/** A dry run first. What is then handed out is the very handout that it showed. */
export function PublishDialog(props: SetupProps & { onClose(): void }) {
  const { assignment, setup, onChanged, onClose } = props;
  const { data: plan, error } = useLoad(() => publish(assignment.id, {}, true));
  const [isPushed, setPushed] = useState(false);
  const isFix = assignment.is_published;
  const dialog = {
    title: isFix ? "Push a fix" : `Publish ${assignment.title}`,
    className: "wide-dialog",
    onClose,
  };

  if (isPushed)
    return (
      <Dialog key="pushed" {...dialog} title="The fix is pushed">
        <PushProgress {...props}>{(results) => results}</PushProgress>
        <DialogActions>
          <Button variant="primary" data-autofocus onClick={onClose}>
            Done
          </Button>
        </DialogActions>
      </Dialog>
    );
  if (!plan)
    return (
      <Dialog {...dialog}>
        {error === undefined ? (
          <Spinner label="Copying your sandbox, to show what students would get…" />
        ) : (
          <p className="banner error setup-output" role="alert">
            {messageOf(error)}
          </p>
        )}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
        </DialogActions>
      </Dialog>
    );

  const submit = async (form: FormData) => {
    const given = {
      handout: plan.handout.number,
      note: textIn(form, "note"),
      command: textIn(form, "command"),
    };
    const { students } = await publish(assignment.id, given, false);
    await onChanged();
    if (students.length > 0) return setPushed(true);
    toast(isFix ? "The fix is pushed" : `Published ${assignment.title}`, {
      detail: isFix ? "Students get it when they start." : "Students can start it now.",
    });
    onClose();
  };

  return (
    <FormDialog {...dialog} action={isFix ? "Push the fix" : "Publish"} staysOpen onSubmit={submit}>
      {isFix ? <FixPlan {...plan} /> : <FirstPlan {...plan} />}
      {setup.submitted > 0 && setup.checks.length > 0 && (
        <p className="field-hint">
          If you changed tests, regrade afterwards to run them on work that is submitted already.
        </p>
      )}
    </FormDialog>
  );
}

function FirstPlan({ handout, changes }: Push) {
  const size = handout.size_bytes ? ` (${formatBytes(handout.size_bytes)})` : "";
  return (
    <>
      <p>
        Each student gets a copy of your sandbox as it is now{size}, with its packages. Check that
        no solution is among the files.
      </p>
      <div className="field-row">
        <Files
          title="Students get"
          paths={Object.keys(changes)}
          none="No files in the project's folder."
        />
        <Files title="Only grading gets" paths={handout.hidden_files} none="No file is hidden." />
      </div>
      <LeftOut {...handout} />
    </>
  );
}

function FixPlan({ handout, changes, students }: Push) {
  return (
    <>
      <p>
        This is a dry run: nothing has changed yet. Each student gets a checkpoint, then your
        changes are merged with theirs.
      </p>
      <div className="field-row">
        <Files
          title="You changed"
          paths={Object.keys(changes)}
          notes={changes}
          none="None of the files that students have."
        />
        <Files title="Only grading gets" paths={handout.hidden_files} none="No file is hidden." />
      </div>
      <PushResults students={students} isDryRun />
      {students.length > 0 && (
        <div className="field-row">
          <Field
            label="Note to students"
            name="note"
            maxLength={2000}
            hint="Optional. Say what you fixed."
          />
          <Field
            label="Command to run in each sandbox"
            name="command"
            className="code-input"
            placeholder="pip install numpy"
            hint="Optional. Packages are not merged, so add them here."
          />
        </div>
      )}
    </>
  );
}

interface FilesProps {
  title: string;
  paths: string[];
  notes?: Record<string, string>;
  none: string;
}

function Files({ title, paths, notes, none }: FilesProps) {
  const isSetting = (path: string) => Number(path.startsWith("."));
  const shown = paths
    .toSorted((a, b) => isSetting(a) - isSetting(b) || a.localeCompare(b))
    .slice(0, MOST_FILES);
  return (
    <div className="field">
      <h3>{title}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ul className="setup-files" aria-label={title} tabIndex={0}>
        {shown.map((path) => (
          <li key={path}>
            <code>{path}</code> {notes && <span className="tag">{notes[path]}</span>}
          </li>
        ))}
        {paths.length === 0 && <li className="muted">{none}</li>}
        {paths.length > shown.length && (
          <li className="muted">and {paths.length - shown.length} more</li>
        )}
      </ul>
    </div>
  );
}

function LeftOut({ left_out }: Push["handout"]) {
  const paths = left_out.filter(({ reason }) => reason !== "chosen").map(({ path }) => path);
  if (paths.length === 0) return null;
  return (
    <details className="class-details">
      <summary>
        Keys, history and temporary files are left out: {plural(paths.length, "path")}
      </summary>
      <ul>
        {paths.map((path) => (
          <li key={path}>{path}</li>
        ))}
      </ul>
    </details>
  );
}
