import { Play } from "lucide-react";
import { api, body } from "../../api/client";
import { usePolling } from "../../ui/usePolling";
import { ActionButton } from "../ActionButton";
import { type AssignmentProps, inAssignment } from "../api";
import { goTo } from "../forms";

const QUEUE_POLL_MS = 3_000;

/** Goes to the workbench at once. That shows the wait, and the place in line on a full host. */
export function StartButton({ assignment, onChanged }: AssignmentProps) {
  const { id, title, work } = assignment;
  const place = work?.sandbox?.queue_position;
  const isNew = !work || work.status === "not_started";
  const verb = isNew ? "Start" : "Open";
  usePolling(onChanged, QUEUE_POLL_MS, Boolean(place));

  async function start() {
    const params = { ...inAssignment(id).params, query: { wait: false } };
    const started = await body(api.POST("/api/v1/assignments/{assignment_id}/start", { params }));
    await goTo(`/s/${started.sandbox?.id}`);
  }

  return (
    <>
      {place && (
        <span className="muted" role="status">
          Number {place} in line
        </span>
      )}
      <ActionButton
        variant={isNew ? "primary" : "default"}
        icon={isNew ? Play : undefined}
        aria-label={`${verb} ${title}`}
        failure={`Could not ${verb.toLowerCase()} ${title}`}
        run={start}
      >
        {verb}
      </ActionButton>
    </>
  );
}
