import { Circle, CircleCheck, ClipboardList, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, body } from "../api/client";

import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/Dialog";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton } from "../ui/Menu";
import { plural } from "../ui/plural";
import { attempt } from "../ui/toasts";
import { ActionButton } from "./ActionButton";
import { type Assignment, assignmentPath, type Classroom, inAssignment, inClassroom } from "./api";
import { NameField } from "./fields";
import { goTo, textIn } from "./forms";
import { SandboxField, usableSandboxes } from "./setup/Source";
import type { StaffProps } from "./staff";
import { showTab } from "./Tabs";
import { ClassTime } from "./time";

type AssignmentsProps = StaffProps & { assignments: Assignment[] };

export function Assignments(props: AssignmentsProps) {
  const { classroom, settings, isTeacher, assignments, onChanged } = props;

  const count = (title: string, of: "started" | "submitted", tab: string): Column<Assignment> => ({
    title,
    width: 110,
    optional: true,
    cell: (each) =>
      each.is_published && (
        <a href={`${assignmentPath(each)}?tab=${tab}`}>
          {each.setup?.[of]} of {settings.students}
          <span className="visually-hidden"> {of}</span>
        </a>
      ),
  });
  const columns: Column<Assignment>[] = [
    {
      title: "Title",
      cell: (each) => (
        <div className="row-title">
          <a className="truncate" href={assignmentPath(each)}>
            {each.title}
          </a>
          {!each.is_published && <span className="tag">Draft</span>}
        </div>
      ),
    },
    {
      title: "Due",
      width: 230,
      optional: true,
      cell: ({ due_at }) =>
        due_at ? <ClassTime at={due_at} zone={classroom.time_zone} /> : "No deadline",
    },
    count("Started", "started", "live"),
    count("Submitted", "submitted", "grading"),
  ];

  async function remove({ id, title, setup }: Assignment) {
    const started = setup?.started ? `${plural(setup.started, "student")} started it. ` : "";
    const body = `${started}Students' sandboxes, submissions and marks for it are deleted for good. Your own sandbox stays.`;
    if (!(await confirm({ title: `Delete ${title}?`, body, action: "Delete", danger: true })))
      return;
    await attempt(`Could not delete ${title}`, () =>
      api.DELETE("/api/v1/assignments/{assignment_id}", inAssignment(id)),
    );
    await onChanged();
  }

  const menu = (each: Assignment) => (
    <MenuButton
      label={`Actions for ${each.title}`}
      items={[{ label: "Delete", icon: Trash2, danger: true, onSelect: () => remove(each) }]}
    />
  );
  const add = (
    <ActionButton
      variant="primary"
      icon={Plus}
      failure="Could not list your sandboxes"
      run={() => create(classroom)}
    >
      New assignment
    </ActionButton>
  );

  return (
    <>
      {isTeacher && <FirstSteps {...props} add={add} />}
      {assignments.length > 0 && (
        <Section title="Assignments" heading="h2" actions={isTeacher && add}>
          <Table
            label="Assignments"
            rows={assignments}
            rowKey={({ id }) => id}
            columns={columns}
            actions={(each) => isTeacher && menu(each)}
          />
        </Section>
      )}
      {assignments.length === 0 && !isTeacher && (
        <div className="panel">
          <EmptyState icon={ClipboardList} title="No assignments yet">
            They appear here as a teacher adds them.
          </EmptyState>
        </div>
      )}
    </>
  );
}

/** Shows until the class has both work and students. */
function FirstSteps({ settings, assignments, add }: AssignmentsProps & { add: ReactNode }) {
  const [newest] = assignments;
  const steps = [
    {
      title: "Create an assignment",
      about: "You get a sandbox for its starter code, data and packages.",
      isDone: newest !== undefined,
      action: add,
    },
    {
      title: "Write it and publish it",
      about: "Add instructions, and a deadline and automatic checks if you like.",
      isDone: assignments.some((each) => each.is_published),
      action: newest && (
        <a className="button" href={assignmentPath(newest)}>
          Continue its setup
        </a>
      ),
    },
    {
      title: "Let students in",
      about: "Show them the code above, or import a roster and print sign-in slips.",
      isDone: settings.students > 0,
      action: <Button onClick={() => showTab("people")}>Add students</Button>,
    },
  ];
  if (steps.every((step) => step.isDone)) return null;
  return (
    <ol className="panel first-steps" aria-label="First steps">
      {steps.map(({ title, about, isDone, action }) => (
        <li key={title} data-done={isDone}>
          {isDone ? <CircleCheck role="img" aria-label="Done" /> : <Circle aria-hidden />}
          <div>
            <h2>{title}</h2>
            <p className="muted">{about}</p>
          </div>
          {!isDone && action}
        </li>
      ))}
    </ol>
  );
}

async function create(classroom: Classroom) {
  const sandboxes = await usableSandboxes();

  async function submit(form: FormData) {
    const made = api.POST("/api/v1/classrooms/{classroom_id}/assignments", {
      ...inClassroom(classroom.id),
      body: { title: textIn(form, "name"), sandbox: textIn(form, "sandbox") || null },
    });
    await goTo(assignmentPath(await body(made)));
  }

  void ask((done) => (
    <FormDialog title="New assignment" action="Create" onSubmit={submit} onClose={done}>
      <NameField label="Title" placeholder="Week 1: loops" />
      {sandboxes.length > 0 && <SandboxField sandboxes={sandboxes} fresh="A new sandbox" />}
    </FormDialog>
  ));
}
