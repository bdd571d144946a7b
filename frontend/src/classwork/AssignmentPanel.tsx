import { FlaskConical, Hand, RotateCcw, Send, TriangleAlert } from "lucide-react";
import { useMemo, useRef } from "react";
import type { Assignment, Work } from "../classrooms/api";
import { openFile } from "../editor/actions";
import { join } from "../files/paths";
import { Markdown, type MarkdownHost } from "../markdown/Markdown";
import { pathOf, readImage } from "../notebook/files";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { chooseReset, lowerHand, openInProject, raiseHand, runTests, submit } from "./actions";
import type { Section } from "./classwork";
import { Deadline, useIsOverdue } from "./Deadline";
import { Feedback } from "./Feedback";
import { Fix } from "./Fix";
import { Submissions, TestRun } from "./Results";
import "./classwork.css";

export interface WorkProps {
  assignment: Assignment;
  work: Work;
}

export default function AssignmentPanel() {
  const { classwork } = useModel();
  const { assignment, work, problem } = useStore(classwork);
  if (assignment && work) return <Panel assignment={assignment} work={work} />;
  if (!problem) return <Spinner label="Loading the assignment…" />;
  const retry = <Button onClick={classwork.reload}>Try again</Button>;
  return (
    <EmptyState icon={TriangleAlert} title="Could not load the assignment" actions={retry}>
      {problem}
    </EmptyState>
  );
}

function sectionsOf({ assignment, work }: WorkProps): Section[] {
  const all: [Section, unknown][] = [
    ["Instructions", true],
    ["Tests", assignment.tests.length],
    ["Submissions", true],
    ["Fix", work.update?.state === "applied"],
    ["Marks", work.returned],
  ];
  return all.filter(([, exists]) => exists).map(([section]) => section);
}

function Panel(props: WorkProps) {
  const { assignment, work } = props;
  const model = useModel();
  const { section: chosen } = useStore(model.classwork);
  const sections = sectionsOf(props);
  const section = chosen && sections.includes(chosen) ? chosen : "Instructions";
  const content = useRef<HTMLElement>(null);
  useArea("assignment", true, { focus: () => content.current?.focus() });
  return (
    <div className="assignment">
      <header>
        <h2>{assignment.title}</h2>
        <Deadline {...props} />
        {work.is_mine && <Actions {...props} />}
      </header>
      <nav aria-label="Parts of the assignment">
        {sections.map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === section}
            onClick={() => model.classwork.choose(name)}
          >
            {name}
          </button>
        ))}
      </nav>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it. */}
      <section key={section} ref={content} aria-label={section} tabIndex={0} data-anchors>
        {section === "Instructions" && <Instructions {...props} />}
        {section === "Tests" && <TestRun {...props} />}
        {section === "Submissions" && <Submissions {...props} />}
        {section === "Fix" && work.update && <Fix update={work.update} />}
        {section === "Marks" && work.returned && (
          <Feedback
            returned={work.returned}
            onOpen={(path, line) => openInProject(model, path, line)}
          />
        )}
      </section>
    </div>
  );
}

function Actions({ assignment, work }: WorkProps) {
  const model = useModel();
  const { isTesting, isSubmitting, resettable } = useStore(model.classwork);
  const isClosed = useIsOverdue(work) && !assignment.accepts_late;
  const isRaised = work.hand_raised_at !== null;
  return (
    <>
      <div className="assignment-actions">
        {model.classwork.hasVisibleTests && (
          <Button icon={FlaskConical} busy={isTesting} onClick={() => runTests(model)}>
            Run tests
          </Button>
        )}
        <Button
          variant="primary"
          icon={Send}
          busy={isSubmitting}
          disabled={isClosed}
          onClick={() => submit(model)}
        >
          Submit
        </Button>
        <Button icon={Hand} onClick={() => (isRaised ? lowerHand(model) : raiseHand(model))}>
          {isRaised ? "Lower hand" : "Raise hand"}
        </Button>
        {resettable.length > 0 && (
          <IconButton icon={RotateCcw} label="Reset a file" onClick={() => chooseReset(model)} />
        )}
      </div>
      {isRaised && (
        <div className="banner warning" role="status">
          <Hand aria-hidden />
          <p>
            <strong>Your hand is raised.</strong> {work.question}
          </p>
        </div>
      )}
    </>
  );
}

function Instructions({ assignment, work: { folder } }: WorkProps) {
  const model = useModel();
  const { wasLive } = useSession();
  const host = useMemo((): MarkdownHost => {
    // Addresses are read as those of a file in the project's folder would be.
    const resolve = (address: string) => pathOf(join(folder ?? "", "instructions"), address);
    return {
      open: (address) => openFile(model, resolve(address)),
      image: (address) => (wasLive ? readImage(model, resolve(address)) : null),
    };
  }, [model, folder, wasLive]);
  if (!assignment.instructions.trim()) return <p className="muted">There are no instructions.</p>;
  return <Markdown source={assignment.instructions} host={host} />;
}
