import { type FormEvent, useState } from "react";
import { api, body, messageOf, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { type Choices, loadChoices } from "../dashboard/OptionsDialog";
import { SizeFields, sizeIn } from "../dashboard/SizeFields";
import { useBusy } from "../dashboard/useBusy";
import { Loaded } from "../pages/Loaded";
import { RuntimeField, runtimeIn } from "../runtimes/RuntimeField";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, SelectField, TextAreaField } from "../ui/Field";
import { plural } from "../ui/plural";
import { toast } from "../ui/toasts";
import { type Classroom, classroomPath, inClassroom } from "./api";
import { Card } from "./Card";
import { NameField, TemplateField, ZoneField } from "./fields";
import { goTo, linesOf, textIn } from "./forms";
import { changeClassroom, type StaffProps } from "./staff";

type Egress = Schemas["NetworkRule"]["egress"];

const RULES: Record<Egress, string> = {
  public: "Any public address",
  allowlist: "Only the hosts that I list",
  none: "None",
};

export function Settings({ mayCopy, ...props }: StaffProps & { mayCopy: boolean }) {
  const { classroom, settings } = props;
  const choices = useLoad(loadChoices);
  return (
    <div className="class-page class-settings">
      <Loaded load={choices} what="the settings">
        {(loaded) => <SettingsForm {...props} {...loaded} />}
      </Loaded>
      {mayCopy && (
        <Card
          title="Next term"
          about="A new classroom with these settings and assignments, and none of the people."
          actions={<Button onClick={() => copy(classroom)}>Copy to next term</Button>}
        />
      )}
      <Card
        title="Delete"
        about="All of its students' work and marks go with it."
        actions={
          <Button variant="danger" onClick={() => remove(classroom, settings.students)}>
            Delete the classroom
          </Button>
        }
      />
    </div>
  );
}

function SettingsForm(props: StaffProps & Choices) {
  const { classroom, settings, templates, limits, runtimes, onChanged } = props;
  const [egress, setEgress] = useState(settings.network.egress);
  const [problem, setProblem] = useState<string>();
  const [busy, whileBusy] = useBusy();

  async function save(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const allow = egress === "allowlist" ? linesOf(textIn(form, "allow")) : settings.network.allow;
    const wanted = {
      name: textIn(form, "name"),
      time_zone: textIn(form, "time_zone"),
      template: textIn(form, "template"),
      runtime: runtimeIn(form) ?? settings.runtime,
      network: { egress, allow },
      ...sizeIn(form),
    };
    // A size or a rule is applied to every sandbox, and a colleague's template cannot be named.
    const saved: Record<string, unknown> = { ...classroom, ...settings };
    const changes = Object.entries(wanted).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name]),
    );
    setProblem(undefined);
    try {
      await changeClassroom(classroom, Object.fromEntries(changes));
      toast("Saved the settings");
      await onChanged();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  return (
    <form
      className="panel class-card"
      aria-label="Settings"
      onSubmit={(event) => whileBusy(save(event))}
    >
      <div className="field-row">
        <NameField label="Name" defaultValue={classroom.name} />
        <ZoneField zone={classroom.time_zone} />
      </div>
      <TemplateField templates={templates} name={settings.template} />
      <div className="field">
        <div className="field-row">
          <SizeFields limits={limits} size={settings} />
        </div>
        <p className="field-hint">
          For each student's sandbox. CPUs and memory hold from its next start, and the disk's size
          for new ones.
        </p>
      </div>
      <RuntimeField
        key={settings.runtime}
        runtimes={runtimes}
        initial={settings.runtime}
        least={settings.least_runtime}
        note="Students’ sandboxes that isolate less stop at once, and move for good with their files."
      />
      <SelectField
        label="Internet access"
        hint="For programs in students' sandboxes. A change holds at once."
        value={egress}
        onChange={(event) => setEgress(event.target.value as Egress)}
      >
        {Object.entries(RULES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </SelectField>
      <div hidden={egress !== "allowlist"}>
        <TextAreaField
          label="Allowed hosts"
          name="allow"
          className="code-input"
          rows={3}
          hint="One to a line, such as pypi.org or *.github.com:443."
          defaultValue={settings.network.allow?.join("\n")}
        />
      </div>
      {problem && (
        <p className="banner error" role="alert">
          {problem}
        </p>
      )}
      <div>
        <Button type="submit" variant="primary" busy={busy}>
          Save
        </Button>
      </div>
    </form>
  );
}

function copy({ id, name }: Classroom) {
  async function submit(form: FormData) {
    const weeks = textIn(form, "weeks");
    const made = api.POST("/api/v1/classrooms/{classroom_id}/copy", {
      ...inClassroom(id),
      body: { name: textIn(form, "name"), shift_days: weeks ? Number(weeks) * 7 : null },
    });
    await goTo(classroomPath((await body(made)).id));
  }

  void ask((done) => (
    <FormDialog title="Copy to next term" action="Copy" onSubmit={submit} onClose={done}>
      <p className="muted">The assignments are copied as drafts. This classroom stays as it is.</p>
      <NameField label="Name of the copy" defaultValue={`${name} (next term)`} data-autofocus />
      <Field
        label="Weeks to move deadlines by"
        name="weeks"
        type="number"
        min={0}
        max={520}
        hint="Each keeps its weekday and time. Leave this empty for no deadlines."
      />
    </FormDialog>
  ));
}

function remove({ id, name }: Classroom, students: number) {
  async function submit(form: FormData) {
    if (textIn(form, "name") !== name) throw new Error(`That is not its name. Type “${name}”.`);
    await api.DELETE("/api/v1/classrooms/{classroom_id}", inClassroom(id));
    await goTo("/classrooms");
  }

  void ask((done) => (
    <FormDialog title={`Delete ${name}?`} action="Delete" danger onSubmit={submit} onClose={done}>
      <p className="muted">
        The sandboxes, submissions and marks of {plural(students, "student")} are deleted for good.
        Accounts that were made for this classroom alone are closed.
      </p>
      <NameField label="Type the classroom's name" />
    </FormDialog>
  ));
}
