import { allItems, api, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { RuntimeField, runtimeIn } from "../runtimes/RuntimeField";
import { hasChoice, labelOf, listRuntimes, type Runtime } from "../runtimes/runtimes";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { inClassroom } from "./api";

type Row = Schemas["AnyClassroom"];

const COLUMNS: Column<Row>[] = [
  { title: "Name", cell: ({ name }) => name },
  { title: "Teachers", optional: true, cell: ({ teachers }) => teachers.join(", ") },
  { title: "Runtime", width: 170, optional: true, cell: ({ runtime }) => labelOf(runtime) },
  {
    title: "Required",
    width: 170,
    cell: ({ least_runtime: least }) => (least === "container" ? "Nothing" : labelOf(least)),
  },
];

/** For an admin, on a server that has more than containers. */
export function AllClassrooms() {
  const runtimes = useLoad(listRuntimes).data;
  return runtimes && hasChoice(runtimes, "container") && <Requirements runtimes={runtimes} />;
}

function Requirements({ runtimes }: { runtimes: Runtime[] }) {
  const classrooms = useLoad(() =>
    allItems((query) => api.GET("/api/v1/all-classrooms", { params: { query } })),
  );

  function change({ id, name, least_runtime }: Row) {
    async function submit(form: FormData) {
      const body = { least_runtime: runtimeIn(form) ?? least_runtime };
      await api.PATCH("/api/v1/all-classrooms/{classroom_id}", { ...inClassroom(id), body });
      await classrooms.reload();
    }
    void ask((done) => (
      <FormDialog
        title={`Require a runtime of ${name}`}
        action="Save"
        onSubmit={submit}
        onClose={done}
      >
        <p className="muted">
          Students’ sandboxes that isolate less stop now, and move with their files when they next
          start. They never move back.
        </p>
        <RuntimeField label="At least" runtimes={runtimes} initial={least_runtime} />
      </FormDialog>
    ));
  }

  if (classrooms.data?.length === 0) return null;
  return (
    <Section
      title="Everyone’s classrooms"
      heading="h2"
      about="As an admin, you can require a runtime. Teachers cannot choose one that isolates less."
    >
      <Loaded load={classrooms} what="everyone’s classrooms">
        {(rows) => (
          <Table
            label="Everyone’s classrooms"
            rows={rows}
            rowKey={({ id }) => id}
            columns={COLUMNS}
            actions={(row) => (
              <Button aria-label={`Require a runtime of ${row.name}`} onClick={() => change(row)}>
                Require
              </Button>
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}
