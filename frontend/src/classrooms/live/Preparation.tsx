import { useEffect, useState } from "react";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { ProgressBar } from "../../ui/ProgressBar";
import { plural } from "../../ui/plural";
import { attempt } from "../../ui/toasts";
import { inAssignment } from "../api";
import { ClassTime, clockValue, TimeInput, zoneName } from "../time";
import { problemOf } from "./standing";
import type { ClassProps } from "./WithStudents";

const ROUTE = "/api/v1/assignments/{assignment_id}/preparation";
const MOST_NAMED = 5;

interface PreparingProps extends ClassProps {
  /** Whether to say how it ended. It may end before the grid is read again. */
  onFollow(follows: boolean): void;
}

export function PrepareDialog(props: PreparingProps & { onClose(): void }) {
  const { classroom, assignment, onChanged, reload, onFollow, onClose } = props;
  const planned = clockValue(assignment.setup?.prepare_at, classroom.time_zone);
  const [isLater, setIsLater] = useState(planned !== "");
  const [at, setAt] = useState(planned);

  async function prepare() {
    await api.PUT(ROUTE, { ...inAssignment(assignment.id), body: isLater ? { at } : {} });
    await Promise.all([onChanged(), reload()]);
    if (!isLater) onFollow(true);
  }

  const choice = (label: string, later: boolean) => (
    <label className="checkbox">
      <input
        type="radio"
        name="when"
        checked={isLater === later}
        onChange={() => setIsLater(later)}
      />
      {label}
    </label>
  );
  return (
    <FormDialog
      title="Prepare class"
      action={isLater ? "Schedule" : "Prepare now"}
      onSubmit={prepare}
      onClose={onClose}
    >
      <p className="muted">
        Every student's sandbox is made, woken or fetched from the archive, so that nobody waits at
        the start of the lesson. Unused ones go back to sleep, so do this shortly before it.
      </p>
      <div className="live-choices" role="radiogroup" aria-label="When">
        {choice("Now", false)}
        {choice("At a set time", true)}
      </div>
      {isLater && (
        <div className="field">
          <TimeInput aria-label="Time" required value={at} onChange={setAt} />
          <p className="field-hint">{zoneName(classroom.time_zone)} time</p>
        </div>
      )}
    </FormDialog>
  );
}

/** What is planned, how far it has come, and how it ended. */
export function PreparationNotice(props: PreparingProps & { follows: boolean }) {
  const { classroom, assignment, everyone, onChanged, follows, onFollow } = props;
  const at = assignment.setup?.prepare_at;
  const left = everyone.filter((work) => work.is_being_woken).length;
  const awake = everyone.filter((work) => work.sandbox?.state === "running").length;
  const failed = everyone.filter((work) => work.wake_problem && problemOf(work));

  useEffect(() => {
    if (left > 0) onFollow(true);
  }, [left, onFollow]);

  const callOff = () =>
    attempt("Could not call it off", async () => {
      await api.DELETE(ROUTE, inAssignment(assignment.id));
      await onChanged();
    });

  return (
    <>
      {at && (
        <div className="banner" role="status">
          <p>
            The class will be prepared on <ClassTime at={at} zone={classroom.time_zone} />.
          </p>
          <Button small onClick={callOff}>
            Call off
          </Button>
        </div>
      )}
      {left > 0 && (
        <div className="banner">
          <p>
            Preparing the class: {everyone.length - left} of {everyone.length} done
          </p>
          <ProgressBar label="Preparing the class" done={1 - left / everyone.length} />
        </div>
      )}
      {left === 0 && follows && (
        <div className={failed.length > 0 ? "banner warning" : "banner success"} role="status">
          <div className="live-outcome">
            <p>
              The class is prepared: {awake} of {everyone.length} awake.
              {failed.length > 0 && ` ${plural(failed.length, "student")} could not be prepared.`}
            </p>
            {failed.slice(0, MOST_NAMED).map((work) => (
              <p key={work.id} className="muted">
                {work.name}: {work.wake_problem}
              </p>
            ))}
          </div>
          <Button small onClick={() => onFollow(false)}>
            Dismiss
          </Button>
        </div>
      )}
    </>
  );
}
