import {
  CalendarClock,
  CircleAlert,
  ClipboardCheck,
  Eye,
  Hand,
  LogOut,
  Pencil,
} from "lucide-react";
import { type MenuItem, useMenu } from "../../ui/Menu";
import { type Assignment, assignmentPath, type Classroom, type WorkSummary } from "../api";
import { formatTime } from "../time";
import { extensionItem } from "./Extension";
import { describe, describeVisitors, problemOf, STANDINGS, standingOf } from "./standing";
import { leave, lowerHand, visit } from "./work";

interface TileProps {
  work: WorkSummary;
  classroom: Classroom;
  assignment: Assignment;
}

/** One student. It keeps its place as their state changes, so that it is easy to find again. */
export function Tile(props: TileProps) {
  const { work, classroom } = props;
  const [opener, menu] = useMenu(work.name, itemsFor(props));
  const standing = standingOf(work);
  const { icon: Icon } = STANDINGS[standing];
  const extendedTo = work.extended_to && formatTime(work.extended_to, classroom.time_zone);
  const flags = [
    { icon: Hand, text: work.hand_raised_at && "Hand raised" },
    { icon: CircleAlert, text: problemOf(work) },
    { icon: Eye, text: describeVisitors(work) },
    { icon: CalendarClock, text: extendedTo && `Extended to ${extendedTo}` },
  ].filter(({ text }) => text);
  const summary = [work.name, describe(work), ...flags.map(({ text }) => text)];

  return (
    <li>
      <button
        type="button"
        className="live-tile"
        data-standing={standing}
        data-hand={work.hand_raised_at !== null}
        title={summary.join("\n")}
        {...opener}
      >
        <Icon size={14} aria-hidden />
        <strong className="truncate">{work.name}</strong>{" "}
        <span className="live-state truncate">{describe(work)}</span>
        <span className="live-flags">
          {flags.map(({ icon: Flag, text }) => (
            <Flag key={text} size={14} role="img" aria-label={text ?? ""} />
          ))}
        </span>
      </button>
      {menu}
    </li>
  );
}

function itemsFor({ work, classroom, assignment }: TileProps): MenuItem[] {
  const visiting = (detail: string) => ({
    detail: work.sandbox ? detail : "Not started",
    disabled: !work.sandbox,
  });
  const grading = `${assignmentPath(assignment)}?tab=grading&student=${work.id}`;
  const items: (MenuItem | false)[] = [
    { label: "Watch", icon: Eye, ...visiting("Read-only"), onSelect: () => visit(work, "watch") },
    {
      label: "Join",
      icon: Pencil,
      ...visiting("Edit and run"),
      onSelect: () => visit(work, "join"),
    },
    work.visitors.some(({ is_me }) => is_me) && {
      label: "Leave",
      icon: LogOut,
      onSelect: () => leave(work),
    },
    work.hand_raised_at !== null && {
      label: "Lower hand",
      icon: Hand,
      onSelect: () => lowerHand(work),
    },
    { ...extensionItem(work, classroom, assignment), separated: true },
    { label: "Grade", icon: ClipboardCheck, onSelect: () => location.assign(grading) },
  ];
  return items.filter((item) => item !== false);
}
