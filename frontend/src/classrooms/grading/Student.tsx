import { ChevronDown, ChevronUp, Eye, Inbox } from "lucide-react";
import { useEffect, useState } from "react";
import { api, body } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { Loaded } from "../../pages/Loaded";
import { IconButton } from "../../ui/Button";
import { EmptyState } from "../../ui/EmptyState";
import { MenuButton } from "../../ui/Menu";
import type { WorkSummary } from "../api";
import { extensionItem } from "../live/Extension";
import type { ClassProps } from "../live/WithStudents";
import { inWork, visit } from "../live/work";
import { ClassTime } from "../time";
import { Files } from "./Files";
import { MarksPanel } from "./MarksPanel";
import { inSubmission, type Marking, marking } from "./marking";
import { VersionBar, VersionNotices } from "./Versions";

interface StudentProps extends ClassProps {
  summary: WorkSummary;
  onPrevious: (() => void) | undefined;
  onNext: (() => void) | undefined;
}

export function Student(props: StudentProps) {
  const { summary, classroom, assignment, onPrevious, onNext } = props;
  const watch = {
    label: "Watch their sandbox",
    icon: Eye,
    disabled: !summary.sandbox,
    onSelect: () => visit(summary, "watch"),
  };
  const stepper = (step: (() => void) | undefined, key: string) => ({
    "aria-keyshortcuts": key,
    "aria-disabled": !step,
    onClick: step,
  });
  return (
    <section className="grading-student" aria-label={summary.name}>
      <header>
        <h2 className="truncate" aria-live="polite">
          {summary.name}
        </h2>
        <p className="muted truncate">{summary.account}</p>
        <p className="muted grading-keys" aria-hidden>
          <kbd>K</kbd> previous <kbd>J</kbd> next
        </p>
        <IconButton icon={ChevronUp} label="Previous student" {...stepper(onPrevious, "K")} />
        <IconButton icon={ChevronDown} label="Next student" {...stepper(onNext, "J")} />
        <MenuButton
          label="More for this student"
          items={[extensionItem(summary, classroom, assignment), watch]}
        />
      </header>
      <TheirWork key={summary.id} {...props} />
    </section>
  );
}

function TheirWork({ summary, classroom }: StudentProps) {
  // With none picked, the one that counts shows. A load reads the pick as it is by then.
  const [picked] = useState<{ id?: string }>({});
  const load = useLoad(async () => {
    const work = await body(api.GET("/api/v1/work/{work_id}", inWork(summary.id)));
    const { id } = work.submissions.find(({ id }) => id === picked.id) ?? work.submission ?? {};
    const read = id && api.GET("/api/v1/submissions/{submission_id}", inSubmission(id));
    return { work, shown: read ? await body(read) : null };
  });
  const { reload } = load;
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is read whenever the class is.
  useEffect(() => void reload(), [reload, summary]);

  function show(id: string) {
    picked.id = id;
    void reload();
  }

  return (
    <Loaded load={load} what={`${summary.name}'s work`}>
      {({ work, shown }) => {
        const desk = marking(work, classroom.time_zone, reload);
        return (
          <div className="grading-work">
            <div className="grading-submission">
              {shown ? (
                <>
                  <VersionBar desk={desk} shown={shown} onShow={show} />
                  <div key={shown.id} className="grading-files">
                    <VersionNotices desk={desk} shown={shown} onShow={show} />
                    <Files desk={desk} shown={shown} />
                  </div>
                </>
              ) : (
                <NotSubmitted {...desk} />
              )}
            </div>
            <MarksPanel desk={desk} shown={shown} />
          </div>
        );
      }}
    </Loaded>
  );
}

function NotSubmitted({ work, zone }: Marking) {
  const { status, due_at } = work;
  const hasStarted = status !== "not_started";
  return (
    <EmptyState icon={Inbox} title={hasStarted ? "Not submitted" : "Not started"}>
      {hasStarted && due_at && Date.parse(due_at) > Date.now() && (
        <>
          Their work is collected at their deadline, <ClassTime at={due_at} zone={zone} />.{" "}
        </>
      )}
      You can give a score and comments all the same.
    </EmptyState>
  );
}
