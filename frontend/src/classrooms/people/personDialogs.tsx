import { useState } from "react";
import { api, body } from "../../api/client";
import { ask } from "../../ui/ask";
import { FormDialog } from "../../ui/Dialog";
import { Field, SelectField } from "../../ui/Field";
import { attempt } from "../../ui/toasts";
import { type Classroom, inClassroom, type Member } from "../api";
import { NameField } from "../fields";
import { textIn } from "../forms";
import { changeMember } from "./api";
import { POWERS, ROLES, type Role } from "./roles";
import { issueSlips } from "./slips";

const roleIn = (form: FormData) => textIn(form, "role") as Role;

/** An account that is made for them gets its slip at once, since it has no password before. */
export async function addPerson(classroom: Classroom, reload: () => Promise<unknown>) {
  let added: Member | undefined;

  async function submit(form: FormData) {
    const person = {
      role: roleIn(form),
      name: textIn(form, "name"),
      username: textIn(form, "username") || null,
    };
    added = await body(
      api.POST("/api/v1/classrooms/{classroom_id}/members", {
        ...inClassroom(classroom.id),
        body: person,
      }),
    );
    await reload();
  }

  await ask((done) => (
    <FormDialog title="Add a person" action="Add" onSubmit={submit} onClose={done}>
      <NameField label="Name" />
      <RoleField initial="student" asksAccount />
    </FormDialog>
  ));
  const ids = added?.is_managed ? [added.id] : null;
  if (ids) await attempt("Could not make their slip", () => issueSlips(classroom, ids));
}

export function editPerson(classroom: Classroom, member: Member, reload: () => Promise<unknown>) {
  async function submit(form: FormData) {
    await changeMember(classroom.id, member.id, {
      name: textIn(form, "name"),
      role: roleIn(form),
      email: textIn(form, "email"),
      student_id: textIn(form, "student_id"),
    });
    await reload();
  }

  void ask((done) => (
    <FormDialog title={`Edit ${member.name}`} action="Save" onSubmit={submit} onClose={done}>
      <NameField label="Name" defaultValue={member.name} />
      <RoleField initial={member.role} />
      <Field label="Email" name="email" maxLength={254} defaultValue={member.email} />
      <Field
        label="Student ID"
        name="student_id"
        maxLength={254}
        defaultValue={member.student_id}
        hint="The email and the ID find their row in your gradebook. No mail is sent."
      />
    </FormDialog>
  ));
}

function RoleField({ initial, asksAccount }: { initial: Role; asksAccount?: boolean }) {
  const [chosen, setChosen] = useState(initial);
  return (
    <>
      <SelectField
        label="Role"
        name="role"
        hint={POWERS[chosen]}
        value={chosen}
        onChange={(event) => setChosen(event.target.value as Role)}
      >
        {Object.entries(ROLES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </SelectField>
      {asksAccount && chosen === "student" && (
        <p className="muted">
          They get a new account, and you a slip with its password. A student who has an account
          joins with the code.
        </p>
      )}
      {asksAccount && chosen !== "student" && (
        <Field
          label="Username"
          name="username"
          maxLength={150}
          hint="If they have an account on this server. Leave it empty to make them one."
        />
      )}
    </>
  );
}
