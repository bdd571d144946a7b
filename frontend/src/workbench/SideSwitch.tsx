import { Button } from "../ui/Button";
import { focusArea } from "./focus";
import { useModel } from "./model";
import { useStore } from "./store";

/** Chooses what the side panel shows. */
export function SideSwitch() {
  const { timeline } = useModel();
  const { open } = useStore(timeline);
  const choice = (label: string, isTimeline: boolean) => (
    <Button
      small
      variant="ghost"
      aria-pressed={open === isTimeline}
      onClick={() => {
        timeline.setOpen(isTimeline);
        focusArea("files");
      }}
    >
      {label}
    </Button>
  );
  return (
    <div className="side-switch">
      {choice("Files", false)}
      {choice("Timeline", true)}
    </div>
  );
}
