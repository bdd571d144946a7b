import { GraduationCap, Plus } from "lucide-react";
import { allItems, api, body } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { Section } from "../pages/Section";
import { listTemplates } from "../templates/api";
import { ask } from "../ui/ask";
import { FormDialog } from "../ui/Dialog";
import { EmptyState } from "../ui/EmptyState";
import { plural } from "../ui/plural";
import { ActionButton } from "./ActionButton";
import { type Classroom, classroomPath, useClassroomEvents } from "./api";
import { NameField, TemplateField, ZoneField } from "./fields";
import { goTo, textIn } from "./forms";
import { ROLES } from "./people/roles";
import { browserZone } from "./time";

export function ClassroomList({ mayTeach }: { mayTeach: boolean }) {
  const classrooms = useLoad(() =>
    allItems((query) => api.GET("/api/v1/classrooms", { params: { query } })),
  );
  useClassroomEvents(null, classrooms.reload);

  const actions = (
    <>
      <a className={mayTeach ? "button" : "button primary"} href="/c">
        Join with a code
      </a>
      {mayTeach && (
        <ActionButton
          variant="primary"
          icon={Plus}
          failure="Could not load the templates"
          run={create}
        >
          New classroom
        </ActionButton>
      )}
    </>
  );
  const empty = (
    <div className="panel">
      <EmptyState
        icon={GraduationCap}
        title={mayTeach ? "Teach a class" : "You are in no classroom yet"}
        actions={actions}
      >
        {mayTeach
          ? "Prepare an assignment once, and each student gets a sandbox with a copy of it. They join with a code, and need only a browser."
          : "Ask your teacher for the classroom's code."}
      </EmptyState>
    </div>
  );

  return (
    <Section title="Classrooms" actions={Boolean(classrooms.data?.length) && actions}>
      <Loaded load={classrooms} what="your classrooms">
        {(all) =>
          all.length === 0 ? (
            empty
          ) : (
            <ul className="classroom-cards" aria-label="Classrooms">
              {all.map((classroom) => (
                <ClassroomCard key={classroom.id} classroom={classroom} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function ClassroomCard({ classroom }: { classroom: Classroom }) {
  const { id, name, role, teachers, settings, presentation } = classroom;
  return (
    <li className="panel">
      <h2>
        <a href={classroomPath(id)}>{name}</a>
      </h2>
      <p className="muted">{teachers.join(", ")}</p>
      <p className="class-actions muted">
        <span className="tag">{ROLES[role]}</span>
        {presentation && <span className="tag warning">Presenting now</span>}
        {settings && plural(settings.students, "student")}
      </p>
    </li>
  );
}

async function create() {
  const templates = await listTemplates();

  async function submit(form: FormData) {
    const fields = {
      name: textIn(form, "name"),
      template: textIn(form, "template"),
      time_zone: textIn(form, "time_zone"),
    };
    await goTo(classroomPath((await body(api.POST("/api/v1/classrooms", { body: fields }))).id));
  }

  void ask((done) => (
    <FormDialog title="New classroom" action="Create" onSubmit={submit} onClose={done}>
      <NameField label="Name" placeholder="Programming 1, autumn" />
      <TemplateField templates={templates} name="base" />
      <ZoneField zone={browserZone()} />
    </FormDialog>
  ));
}
