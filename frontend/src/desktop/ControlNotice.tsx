import { Bot, Eye, Hand } from "lucide-react";
import { Button } from "../ui/Button";
import { useStore } from "../workbench/store";
import type { Viewer } from "./viewer";

/** Who has the mouse and the keyboard. It is in the bar, so that the screen does not move. */
export function ControlNotice({ viewer }: { viewer: Viewer }) {
  const { shown, control, rebuffed } = useStore(viewer);
  if (!shown || !control) return null;
  const { agent, holder, view_only: viewOnly } = control;
  if (!viewOnly && !holder && agent === "none") return null;
  const mine = holder === "you";
  const [Icon, text] = viewOnly
    ? [Eye, "View only"]
    : mine
      ? [Hand, "You have control"]
      : holder
        ? [Hand, "Controlled from another tab"]
        : [Bot, agent === "working" ? "An agent is working" : "The agent is idle"];
  const tone = mine ? "warning" : control.may_drive ? undefined : "accent";
  return (
    <div className="desktop-control" data-tone={tone} data-rebuffed={rebuffed}>
      <span role="status">
        <Icon size={14} aria-hidden />
        <span className="truncate">{rebuffed && !viewOnly ? "Take over to use it" : text}</span>
      </span>
      {!viewOnly && (
        <Button
          small
          variant={rebuffed ? "primary" : "default"}
          title={mine ? "Let agents go on" : "Refuse agents' input until you hand back"}
          onClick={() => (mine ? viewer.handBack() : viewer.takeOver())}
        >
          {mine ? "Hand back" : "Take over"}
        </Button>
      )}
    </div>
  );
}
