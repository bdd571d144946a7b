import { GitFork, RefreshCw } from "lucide-react";
import { api, body } from "../../api/client";
import { useBusy } from "../../dashboard/useBusy";
import { Button } from "../../ui/Button";
import { SelectField } from "../../ui/Field";
import type { Submission, SubmissionDetail } from "../api";
import { openSandbox } from "../live/work";
import { ClassTime, formatTime } from "../time";
import { inSubmission, type Marking } from "./marking";

export interface ShownProps {
  desk: Marking;
  shown: SubmissionDetail;
}

type VersionProps = ShownProps & { onShow(id: string): void };

const lastOnTime = (newestFirst: Submission[]) => newestFirst.find(({ is_late }) => !is_late);

function describe(one: Submission, all: Submission[], zone: string): string {
  const hasOthers = all.length > 1;
  const facts = [
    one.is_late ? "late" : hasOthers && one === lastOnTime(all) ? "last on time" : "on time",
    hasOthers && one === all[0] && "latest",
    one.is_automatic && "collected",
    hasOthers && one.counts && "counts",
  ];
  return `${formatTime(one.at, zone)} · ${facts.filter(Boolean).join(", ")}`;
}

/** The fork that is open already, if there is one: each takes up quota for a day. */
async function forkOf({ id }: Submission): Promise<string> {
  const query = { label: [`submission=${id}`] };
  const [open] = (await body(api.GET("/api/v1/sandboxes", { params: { query } }))).items;
  if (open) return open.id;
  const params = { ...inSubmission(id).params, query: { wait: false } };
  return (await body(api.POST("/api/v1/submissions/{submission_id}/fork", { params }))).id;
}

export function VersionBar({ desk, shown, onShow }: VersionProps) {
  const { submissions } = desk.work;
  const [isForking, whileForking] = useBusy();
  return (
    <div className="grading-version">
      <SelectField
        label="Version"
        value={shown.id}
        onChange={(event) => onShow(event.target.value)}
      >
        {submissions.map((one) => (
          <option key={one.id} value={one.id}>
            {describe(one, submissions, desk.zone)}
          </option>
        ))}
      </SelectField>
      {shown.is_late && <span className="tag warning">Late</span>}
      <div className="grading-buttons">
        <Button
          small
          icon={GitFork}
          title="Run it in a copy of your own, which lasts a day"
          busy={isForking}
          onClick={() => whileForking(openSandbox("a fork", () => forkOf(shown)))}
        >
          Open as fork
        </Button>
        <Button
          small
          icon={RefreshCw}
          busy={shown.state === "waiting"}
          onClick={() => desk.regrade(shown)}
        >
          Regrade
        </Button>
      </div>
    </div>
  );
}

export function VersionNotices({ desk, shown, onShow }: VersionProps) {
  const { submissions } = desk.work;
  const [latest] = submissions;
  const isUsual = shown.id === (lastOnTime(submissions) ?? latest)?.id;
  return (
    <>
      {!shown.counts && (
        <div className="banner warning">
          <p>This version does not count towards the score.</p>
          <Button small onClick={() => desk.amend({ submission: isUsual ? null : shown.id })}>
            Count this version
          </Button>
        </div>
      )}
      {shown.counts && latest && latest.id !== shown.id && (
        <div className="banner">
          <p>
            A {latest.is_late ? "late" : "later"} version came on{" "}
            <ClassTime at={latest.at} zone={desk.zone} />.
          </p>
          <Button small onClick={() => onShow(latest.id)}>
            Show the latest
          </Button>
        </div>
      )}
      {shown.problem && (
        <p className="banner error" role="alert">
          It could not be graded. {shown.problem}
        </p>
      )}
    </>
  );
}
