import { CalendarClock } from "lucide-react";
import type { Work } from "../classrooms/api";
import { browserZone, ClassTime, clockValue, formatTime } from "../classrooms/time";
import { HOUR_S, timeLeft } from "../sleep/durations";
import { useNow } from "../workbench/clock";
import { useModel } from "../workbench/model";
import type { WorkProps } from "./AssignmentPanel";

export function useIsOverdue({ due_at }: Work): boolean {
  const now = useNow();
  return due_at !== null && now > Date.parse(due_at);
}

/** The student's own deadline, on the reader's clock, and counted down by the server's. */
export function Deadline({ assignment, work }: WorkProps) {
  const zone = useModel().classwork.state.classroom?.time_zone;
  const now = useNow();
  const { due_at, submission } = work;
  if (!due_at) {
    return (
      <p className="assignment-deadline">
        <CalendarClock size={14} aria-hidden />
        No deadline
      </p>
    );
  }
  const left = Date.parse(due_at) - now;
  const differs = zone && clockValue(due_at, zone) !== clockValue(due_at, browserZone());
  const late = assignment.accepts_late ? "Late work is accepted." : "Late work is not accepted.";
  return (
    <p className="assignment-deadline" data-urgent={left < HOUR_S * 1000 && !submission}>
      <CalendarClock size={14} aria-hidden />
      <span>
        {left < 0 ? "Was due" : "Due"} <ClassTime at={due_at} zone={browserZone()} />
        {differs && ` your time (${formatTime(due_at, zone)} in class)`}
        {left < 0 ? `. ${late}` : `, in ${timeLeft(left)}`}{" "}
        {due_at !== assignment.due_at && <span className="tag">Extended</span>}
      </span>
    </p>
  );
}
