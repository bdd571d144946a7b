import { Award, Eye, Users, Wrench } from "lucide-react";
import { useState } from "react";
import type { Work } from "../classrooms/api";
import { Button } from "../ui/Button";
import { plural } from "../ui/plural";
import { focusArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { Notice, type NoticeProps } from "../workbench/Notice";
import type { Section } from "./classwork";
import { isConflict } from "./Fix";
import { showPanel } from "./tab";

const together = new Intl.ListFormat("en");

export function StudentNotices({ work: { visitors, update, returned } }: { work: Work }) {
  const named = (wanted: string) =>
    visitors.filter(({ mode }) => mode === wanted).map(({ name }) => name);
  const [watching, joined] = [named("watch"), named("join")];
  const conflicts = update?.files.filter(isConflict).map(({ path }) => path) ?? [];
  const collided = `${plural(conflicts.length, "conflict")}: ${conflicts.slice(0, 3).join(", ")}`;
  return (
    <>
      {watching.length > 0 && (
        <Notice
          icon={Eye}
          tone="warning"
          title={`${together.format(watching)} ${watching.length > 1 ? "are" : "is"} watching.`}
          detail="They see your files and terminals, and cannot type."
        />
      )}
      {joined.length > 0 && (
        <Notice
          icon={Users}
          tone="warning"
          title={`${together.format(joined)} ${joined.length > 1 ? "have" : "has"} joined you.`}
          detail="They can edit your files and type in your terminals."
        />
      )}
      {update?.state === "applied" && (
        <News
          section="Fix"
          version={update.number}
          action="Show the fix"
          icon={Wrench}
          tone={conflicts.length || update.problem ? "warning" : undefined}
          title="Your teacher sent a fix."
          detail={
            conflicts.length ? `Your work was kept, with ${collided}.` : "Your work was kept."
          }
        />
      )}
      {returned && (
        <News
          section="Marks"
          version={returned.at}
          action="Show marks"
          icon={Award}
          title="Your work was returned."
        />
      )}
    </>
  );
}

interface NewsProps extends NoticeProps {
  section: Section;
  /** Another one is news again. */
  version: string | number;
  action: string;
}

/** Stays, across reloads, until it is read or dismissed. */
function News({ section, version, action, ...notice }: NewsProps) {
  const model = useModel();
  const key = `classwork:seen:${section}`;
  const [seen, setSeen] = useState(() => model.storage.read(key));
  if (seen === version) return null;

  function close(then: () => void) {
    model.storage.write(key, version);
    setSeen(version);
    then();
  }

  return (
    <Notice {...notice}>
      <Button small variant="primary" onClick={() => close(() => showPanel(model, section))}>
        {action}
      </Button>
      <Button small onClick={() => close(() => focusArea("editor"))}>
        Dismiss
      </Button>
    </Notice>
  );
}
