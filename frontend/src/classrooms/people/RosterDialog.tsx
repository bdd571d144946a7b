import { Printer } from "lucide-react";
import { useEffect, useState } from "react";
import { hasCode, messageOf } from "../../api/client";
import { useBusy } from "../../dashboard/useBusy";
import { Button } from "../../ui/Button";
import { Dialog, DialogActions } from "../../ui/Dialog";
import { Field, TextAreaField } from "../../ui/Field";
import { plural } from "../../ui/plural";
import { Spinner } from "../../ui/Spinner";
import type { Classroom } from "../api";
import {
  type Columns,
  listMembers,
  type Roster,
  type RosterSample,
  sampleRoster,
  sendRoster,
} from "./api";
import { ColumnChoice, RosterPreview } from "./RosterPreview";
import { issueSlips } from "./slips";

interface RosterDialogProps {
  classroom: Classroom;
  onImported(): Promise<unknown>;
  onClose(): void;
}

export function RosterDialog({ classroom, onImported, onClose }: RosterDialogProps) {
  const [typed, setTyped] = useState("");
  const [file, setFile] = useState<Blob>();
  const [imported, setImported] = useState<Roster>();

  async function finish(roster: Roster) {
    await onImported();
    setImported(roster);
  }

  const choice = (
    <>
      <Field
        label="Roster file"
        type="file"
        hint="An export from Canvas, Moodle, Blackboard, Brightspace or Google Classroom, or your own .xlsx or .csv."
        onChange={(event) => setFile(event.target.files?.[0])}
      />
      <TextAreaField
        label="Or paste a list"
        rows={7}
        placeholder={"Mei Ng\nOmar Haddad, ohaddad@example.edu"}
        hint="One student to a line, or cells from a spreadsheet."
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          variant="primary"
          disabled={!typed.trim()}
          onClick={() => setFile(new Blob([typed]))}
        >
          Preview
        </Button>
      </DialogActions>
    </>
  );

  // Each step is a dialog of its own, which puts the focus at its start.
  const step = imported ? "result" : file ? "review" : "choice";
  return (
    <Dialog key={step} title="Import a roster" className="wide-dialog" onClose={onClose}>
      {imported ? (
        <Result classroom={classroom} roster={imported} onClose={onClose} />
      ) : file ? (
        <Review
          classroomId={classroom.id}
          file={file}
          onBack={() => setFile(undefined)}
          onDone={finish}
        />
      ) : (
        choice
      )}
    </Dialog>
  );
}

interface Reading {
  /** The choice of columns that this answers. */
  asked: Columns;
  roster?: Roster;
  sample?: RosterSample;
  problem?: string;
}

async function read(classroomId: string, file: Blob, asked: Columns): Promise<Reading> {
  try {
    const roster = await sendRoster(classroomId, file, asked, true);
    return { asked, roster, sample: roster };
  } catch (error) {
    const columnsMayHelp = hasCode(error, "ambiguous_columns", "invalid_columns", "no_students");
    const sample = columnsMayHelp
      ? await sampleRoster(classroomId, file).catch(() => undefined)
      : undefined;
    return { asked, sample, problem: messageOf(error) };
  }
}

interface ReviewProps {
  classroomId: string;
  file: Blob;
  onBack(): void;
  onDone(roster: Roster): Promise<void>;
}

function Review({ classroomId, file, onBack, onDone }: ReviewProps) {
  const [columns, setColumns] = useState<Columns>({});
  const [reading, setReading] = useState<Reading>();
  const [busy, whileBusy] = useBusy();

  useEffect(() => {
    let isLatest = true;
    void read(classroomId, file, columns).then((answer) => isLatest && setReading(answer));
    return () => {
      isLatest = false;
    };
  }, [classroomId, file, columns]);

  if (!reading) return <Spinner label="Reading the roster…" />;
  const { asked, roster, sample, problem } = reading;
  const isCurrent = asked === columns;
  const arriving = roster?.students.filter(isArriving).length;

  const enrol = () =>
    sendRoster(classroomId, file, columns, false).then(onDone, (error: unknown) =>
      setReading({ ...reading, problem: messageOf(error) }),
    );

  return (
    <>
      {problem && (
        <p className="banner error" role="alert">
          {problem}
        </p>
      )}
      {sample && (
        <ColumnChoice
          sample={sample}
          columns={isCurrent && roster ? roster.columns : columns}
          isNeeded={!roster}
          onChange={setColumns}
        />
      )}
      {roster && <RosterPreview roster={roster} />}
      <DialogActions>
        <Button onClick={onBack}>Back</Button>
        <Button
          variant="primary"
          disabled={!roster}
          busy={busy || !isCurrent}
          onClick={() => whileBusy(enrol())}
        >
          {arriving ? `Add ${plural(arriving, "student")}` : "Import"}
        </Button>
      </DialogActions>
    </>
  );
}

const isArriving = ({ status }: Roster["students"][number]) =>
  status === "new" || status === "linked";

interface ResultProps {
  classroom: Classroom;
  roster: Roster;
  onClose(): void;
}

function Result({ classroom, roster, onClose }: ResultProps) {
  const [problem, setProblem] = useState<string>();
  const [busy, whileBusy] = useBusy();
  const added = roster.students.filter(isArriving);
  const accounts = new Set(
    added.filter(({ status }) => status === "new").map((each) => each.account),
  );

  /** Only for this import's accounts, so that slips handed out earlier keep working. */
  async function makeSlips() {
    try {
      const made = (await listMembers(classroom.id)).filter(({ account }) => accounts.has(account));
      await issueSlips(
        classroom,
        made.map(({ id }) => id),
      );
      onClose();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  return (
    <>
      <p className={problem ? "banner error" : "banner success"} role="status">
        {problem ??
          (added.length ? `Added ${plural(added.length, "student")}.` : "Nobody was new.")}
      </p>
      {accounts.size > 0 && (
        <p>To sign in, each new student needs a slip with their username and password.</p>
      )}
      <DialogActions>
        <Button onClick={onClose}>Done</Button>
        {accounts.size > 0 && (
          <Button
            variant="primary"
            icon={Printer}
            data-autofocus
            busy={busy}
            onClick={() => whileBusy(makeSlips())}
          >
            Make sign-in slips
          </Button>
        )}
      </DialogActions>
    </>
  );
}
