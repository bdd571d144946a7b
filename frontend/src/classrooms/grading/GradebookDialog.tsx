import { Download } from "lucide-react";
import { useRef, useState } from "react";
import { request, type Schemas } from "../../api/client";
import { useWork } from "../../sharing/useWork";
import { Button } from "../../ui/Button";
import { Dialog, DialogActions, FormDialog } from "../../ui/Dialog";
import { Field, SelectField } from "../../ui/Field";
import { plural } from "../../ui/plural";
import { Spinner } from "../../ui/Spinner";
import type { Assignment } from "../api";
import { download } from "./download";

const NEW_COLUMN = "";
/** The server names no more than these. */
const MOST_UNMATCHED = 50;

interface Gradebook {
  file: File;
  columns: Schemas["GradebookColumn"][];
}

interface Filled {
  name: string;
  href: string;
  count: number;
  unmatched: string[];
}

interface GradebookProps {
  assignment: Assignment;
  onClose(): void;
}

/** Writes the scores into one column of the teacher's own file. */
export function GradebookDialog({ assignment, onClose }: GradebookProps) {
  const [book, setBook] = useState<Gradebook>();
  const [column, setColumn] = useState(NEW_COLUMN);
  const [filled, setFilled] = useState<Filled>();
  const latest = useRef<File>(undefined);
  const reading = useWork();

  const send = (to: string, file: File) =>
    request(`/api/v1/assignments/${assignment.id}/gradebook${to}`, {
      method: "POST",
      headers: { "Content-Type": "application/octet-stream" },
      body: file,
    });

  async function read(file: File | undefined) {
    latest.current = file;
    setBook(undefined);
    if (!file) return;
    const columns: Gradebook["columns"] = (await (await send("/columns", file)).json()).items;
    if (latest.current !== file) return;
    // Only a sure match is chosen for them: "Week 1" must not overwrite "Week 10 (812)".
    const bare = (text: string) => text.replace(/\s*[([].*$/, "").toLowerCase();
    const same = columns.filter(({ header }) => bare(header) === assignment.title.toLowerCase());
    setColumn(same.length === 1 ? String(same[0]?.index) : NEW_COLUMN);
    setBook({ file, columns });
  }

  async function fill(form: FormData) {
    if (!book) throw new Error("Choose a gradebook file that can be read.");
    const target =
      column === NEW_COLUMN ? ["header", String(form.get("header"))] : ["column", column];
    const answer = await send(`?${new URLSearchParams([target])}`, book.file);
    setFilled({
      name: book.file.name.replace(/(\.\w+)?$/, " (filled)$1"),
      href: URL.createObjectURL(await answer.blob()),
      count: Number(answer.headers.get("Forkyard-Filled")),
      unmatched: JSON.parse(answer.headers.get("Forkyard-Unmatched") ?? "[]"),
    });
  }

  if (filled) return <Report {...filled} onClose={onClose} />;
  return (
    <FormDialog
      title="Fill in my gradebook"
      action="Fill in"
      staysOpen
      onSubmit={fill}
      onClose={onClose}
    >
      <Field
        label="Gradebook file"
        hint="An export from Canvas, Moodle, Blackboard, Brightspace or Google Classroom, or your own CSV or .xlsx file."
        type="file"
        required
        onChange={(event) => reading.run(() => read(event.target.files?.[0]))}
      />
      {reading.busy && <Spinner label="Reading the file" />}
      {reading.problem}
      {book && (
        <SelectField
          label="Column"
          hint={`Scores out of ${assignment.max_score} go in it, over any that are there. Nothing else in the file changes.`}
          value={column}
          onChange={(event) => setColumn(event.target.value)}
        >
          <option value={NEW_COLUMN}>A new column</option>
          {book.columns.map(({ index, header }) => (
            <option key={index} value={index}>
              {header}
            </option>
          ))}
        </SelectField>
      )}
      {book && column === NEW_COLUMN && (
        <Field
          label="Header"
          name="header"
          required
          maxLength={120}
          defaultValue={assignment.title}
        />
      )}
    </FormDialog>
  );
}

function Report({ name, href, count, unmatched, onClose }: Filled & { onClose(): void }) {
  const more = unmatched.length < MOST_UNMATCHED ? "" : "At least ";
  return (
    <Dialog title={`Filled in ${plural(count, "grade")}`} onClose={onClose}>
      {unmatched.length === 0 ? (
        <p className="banner success">Every student has a row in the file.</p>
      ) : (
        <div className="banner warning grading-unmatched">
          <p>
            {more}
            {plural(unmatched.length, "student")} had no matching row, or one marked as excused:
          </p>
          <ul aria-label="Not filled in">
            {unmatched.map((student, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: two students may share a name.
              <li key={index}>{student}</li>
            ))}
          </ul>
          <p>
            Type their grades in yourself. Or, for those with no row, give them the file's email
            address or student ID in the classroom's list of people and fill it in again.
          </p>
        </div>
      )}
      <p className="muted">The cell of a student who has no score stays as it was.</p>
      <DialogActions>
        <Button onClick={onClose}>Done</Button>
        <Button
          variant="primary"
          icon={Download}
          data-autofocus
          onClick={() => download(href, name)}
        >
          Download
        </Button>
      </DialogActions>
    </Dialog>
  );
}
