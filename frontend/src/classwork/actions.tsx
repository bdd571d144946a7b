import { api, body } from "../api/client";
import type { Work } from "../classrooms/api";
import { browserZone, formatTime } from "../classrooms/time";
import { openFile } from "../editor/actions";
import type { SaveStatus } from "../editor/fileState";
import { baseName, join } from "../files/paths";
import { restoreFile } from "../timeline/api";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/Dialog";
import { SelectField, TextAreaField } from "../ui/Field";
import { attempt, toast } from "../ui/toasts";
import { serverNow } from "../workbench/clock";
import { showDialog } from "../workbench/dialogs";
import { saveEdits } from "../workbench/lifecycle";
import type { Model } from "../workbench/model";
import { inWork } from "./classwork";
import { showPanel } from "./tab";

const NOT_SAVED: SaveStatus[] = ["unsaved", "failed", "conflict"];
const RESET_WARNING =
  "It goes back to how your teacher handed it out. Your version is kept in the timeline, so you can get it back.";

/** `path` is relative to the project's folder. */
export function openInProject(model: Model, path: string, line?: number | null): void {
  const folder = model.classwork.state.work?.folder;
  if (folder) openFile(model, join(folder, path), line ? { line } : undefined);
}

/** Saves, and asks whether to go on if the files are not what the student sees. */
async function mayGoOn(model: Model, action: string): Promise<boolean> {
  await saveEdits(model);
  const behind = model.documents.state.open.find(({ status }) => NOT_SAVED.includes(status));
  if (!behind) return true;
  const title = `${baseName(behind.state.path)} is not saved`;
  return confirm({ title, body: "Your latest edits to it would be left out.", action });
}

export async function runTests(model: Model): Promise<void> {
  const { classwork, session } = model;
  const work = classwork.ownWork;
  showPanel(model, "Tests", false);
  if (!work || classwork.state.isTesting) return;
  await attempt("Could not run the tests", () =>
    classwork.during("isTesting", async () => {
      await session.use();
      if (!(await mayGoOn(model, "Run anyway"))) return;
      await api.POST("/api/v1/work/{work_id}/check", inWork(work));
    }),
  );
}

function consequences({ due_at, submissions }: Work): string {
  if (!due_at || serverNow() <= Date.parse(due_at))
    return "Your files are handed in as they are now. Later edits count only if you submit again.";
  const late = "The deadline has passed, so this will be marked late.";
  return submissions.some(({ is_late }) => !is_late)
    ? `${late} What was handed in on time still counts, unless your teacher chooses this instead.`
    : late;
}

export async function submit(model: Model): Promise<void> {
  const { classwork } = model;
  const work = classwork.ownWork;
  if (!work || classwork.state.isSubmitting) return;
  const question = { title: "Submit your work?", body: consequences(work), action: "Submit" };
  if (!(await confirm(question))) return;
  const after = await attempt("Could not submit your work", () =>
    classwork.during("isSubmitting", async () => {
      if (!(await mayGoOn(model, "Submit anyway"))) return null;
      return body(api.POST("/api/v1/work/{work_id}/submissions", inWork(work)));
    }),
  );
  const made = after?.submissions[0];
  if (!made) return;
  showPanel(model, "Submissions", false);
  const detail = formatTime(made.at, browserZone());
  toast(made.is_late ? "Submitted late" : "Submitted", { detail });
}

export function raiseHand({ classwork }: Model): void {
  const { work } = classwork.state;
  if (!work) return;
  const raise = async (form: FormData) => {
    const question = String(form.get("question")).trim();
    await api.PUT("/api/v1/work/{work_id}/hand", { ...inWork(work), body: { question } });
    await classwork.reload();
  };
  showDialog((close) => (
    <FormDialog title="Raise your hand" action="Raise hand" onSubmit={raise} onClose={close}>
      <TextAreaField
        label="Your question"
        hint="You can leave it empty. Only your teachers see it."
        name="question"
        rows={3}
        maxLength={500}
        data-autofocus
      />
    </FormDialog>
  ));
}

export async function lowerHand({ classwork }: Model): Promise<void> {
  const { work } = classwork.state;
  if (!work) return;
  await attempt("Could not lower the hand", () =>
    api.DELETE("/api/v1/work/{work_id}/hand", inWork(work)),
  );
  await classwork.reload();
}

async function reset(model: Model, path: string): Promise<void> {
  const { session, classwork } = model;
  const work = classwork.ownWork;
  if (!work?.folder) return;
  await session.use();
  await saveEdits(model);
  const options = { ...inWork(work), body: { path } };
  const { checkpoint_id } = await body(api.POST("/api/v1/work/{work_id}/reset", options));
  const place = join(work.folder, path);
  const undo = () =>
    attempt(`Could not bring back ${path}`, async () => {
      await saveEdits(model);
      await restoreFile({ id: checkpoint_id, sandbox_id: session.id }, place);
    });
  toast(`Reset ${path}`, { action: { label: "Undo", onClick: undo } });
}

export async function askAndReset(model: Model, path: string): Promise<void> {
  const body = RESET_WARNING;
  if (await confirm({ title: `Reset ${path}?`, body, action: "Reset", danger: true }))
    await attempt(`Could not reset ${path}`, () => reset(model, path));
}

/** Also for a file that was deleted, which the tree cannot offer. */
export function chooseReset(model: Model): void {
  const { work, resettable } = model.classwork.state;
  const open = model.documents.state.active?.state.path;
  showDialog((close) => (
    <FormDialog
      title="Reset a file"
      action="Reset"
      onSubmit={(form) => reset(model, String(form.get("path")))}
      onClose={close}
    >
      <SelectField
        label="File"
        hint={RESET_WARNING}
        name="path"
        defaultValue={resettable.find((path) => join(work?.folder ?? "", path) === open)}
      >
        {resettable.map((path) => (
          <option key={path} value={path}>
            {path}
          </option>
        ))}
      </SelectField>
    </FormDialog>
  ));
}
