import { Button } from "../ui/Button";
import { Spinner } from "../ui/Spinner";
import { startSandbox } from "../workbench/lifecycle";
import { useModel, useSession } from "../workbench/model";

/** Stands in for a comparison that has no result: on its way, failed, or waiting for a start. */
export function Unavailable({ error }: { error: string | undefined }) {
  const model = useModel();
  const { live, phase, state } = useSession();
  if (live && error) {
    return (
      <div className="timeline-note" role="alert">
        <p>Could not compare. {error}</p>
        <Button small onClick={() => model.timeline.compareAgain()}>
          Try again
        </Button>
      </div>
    );
  }
  if (live || state.waking || phase === "starting") return <Spinner label="Comparing…" />;
  return (
    <div className="timeline-note">
      <p>Comparing needs the sandbox to be running.</p>
      <Button small onClick={() => startSandbox(model)}>
        Start and compare
      </Button>
    </div>
  );
}
