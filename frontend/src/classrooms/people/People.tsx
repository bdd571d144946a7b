import { FileUp, KeyRound, Pencil, Printer, UserCheck, UserPlus, Users, UserX } from "lucide-react";
import { useState } from "react";
import { useLoad } from "../../api/useLoad";
import { Loaded } from "../../pages/Loaded";
import { NoMatches } from "../../pages/NoMatches";
import { RelativeTime } from "../../pages/RelativeTime";
import { matches, SearchBox } from "../../pages/SearchBox";
import { type Column, Table } from "../../pages/Table";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { EmptyState } from "../../ui/EmptyState";
import { MenuButton, type MenuItem } from "../../ui/Menu";
import { plural } from "../../ui/plural";
import { attempt } from "../../ui/toasts";
import { ActionButton } from "../ActionButton";
import { type Member, useClassroomEvents } from "../api";
import { JoinCode } from "../JoinCode";
import type { StaffProps } from "../staff";
import { changeMember, listMembers } from "./api";
import { addPerson, editPerson } from "./personDialogs";
import { RosterDialog } from "./RosterDialog";
import { ROLES } from "./roles";
import { issueSlips } from "./slips";
import "./people.css";

const COLUMNS: Column<Member>[] = [
  {
    title: "Name",
    cell: ({ name, role, is_me, removed_at }) => (
      <div className="row-title">
        <span className={removed_at ? "truncate muted" : "truncate"}>{name}</span>
        {role !== "student" && <span className="tag">{ROLES[role]}</span>}
        {is_me && <span className="tag">You</span>}
        {removed_at && <span className="tag warning">Removed</span>}
      </div>
    ),
  },
  { title: "Username", cell: ({ account }) => account },
  { title: "Email", optional: true, cell: ({ email }) => email },
  { title: "Student ID", width: 110, optional: true, cell: ({ student_id }) => student_id },
  {
    title: "Last sign-in",
    width: 128,
    optional: true,
    cell: ({ last_sign_in: at }) => (at ? <RelativeTime at={at} /> : "Never"),
  },
];

const rank = ({ role, removed_at }: Member) => (removed_at ? 3 : Object.keys(ROLES).indexOf(role));

export function People(props: StaffProps) {
  const { classroom, settings, isTeacher, onChanged } = props;
  const members = useLoad(() => listMembers(classroom.id));
  useClassroomEvents(classroom.id, members.reload);
  const [query, setQuery] = useState("");
  const [isImporting, setImporting] = useState(false);
  const reload = () => Promise.all([members.reload(), onChanged()]);
  const newcomers =
    members.data?.filter((m) => m.is_managed && !m.last_sign_in && !m.removed_at) ?? [];

  async function printSlips() {
    const body = `Each of the ${plural(newcomers.length, "account")} that nobody has signed in to gets a new password. Any earlier slip for them stops working.`;
    if (await confirm({ title: "Make sign-in slips?", body, action: "Make slips" }))
      await issueSlips(classroom, null);
  }

  async function resetPassword({ id, name }: Member) {
    const body = "They are signed out, and you get a slip with their new password.";
    if (await confirm({ title: `Reset the password of ${name}?`, body, action: "Reset" }))
      await attempt("Could not reset the password", () => issueSlips(classroom, [id]));
  }

  async function setRemoved({ id, name, is_me }: Member, removed: boolean) {
    const body = is_me
      ? "Only another teacher can bring you back."
      : "They can no longer open the classroom. Their work is kept, and you can bring them back.";
    const question = { title: `Remove ${name}?`, body, action: "Remove", danger: true };
    if (removed && !(await confirm(question))) return;
    await attempt(`Could not ${removed ? "remove" : "bring back"} ${name}`, () =>
      changeMember(classroom.id, id, { removed }),
    );
    await reload();
  }

  function menuOf(member: Member): MenuItem[] {
    if (member.removed_at)
      return [{ label: "Bring back", icon: UserCheck, onSelect: () => setRemoved(member, false) }];
    return [
      {
        label: "Edit name and role",
        icon: Pencil,
        onSelect: () => editPerson(classroom, member, reload),
      },
      {
        label: "Reset password",
        icon: KeyRound,
        disabled: !member.is_managed,
        detail: member.is_managed ? undefined : "Their own account",
        onSelect: () => resetPassword(member),
      },
      { label: "Remove", icon: UserX, danger: true, onSelect: () => setRemoved(member, true) },
    ];
  }

  function table(all: Member[]) {
    const rows = all
      .filter((m) => matches(query, [m.name, m.account, m.email, m.student_id, m.role]))
      .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
    if (rows.length === 0) return <NoMatches query={query} onClear={() => setQuery("")} />;
    return (
      <Table
        label="People"
        rows={rows}
        rowKey={({ id }) => id}
        columns={COLUMNS}
        actions={(m) =>
          isTeacher && <MenuButton label={`Actions for ${m.name}`} items={menuOf(m)} />
        }
      />
    );
  }

  return (
    <div className="class-page">
      <JoinCode {...props} />
      <div className="class-header">
        <h2>{plural(settings.students, "student")}</h2>
        <div className="class-actions">
          <SearchBox label="Search people" value={query} onChange={setQuery} />
          {isTeacher && newcomers.length > 0 && (
            <ActionButton icon={Printer} failure="Could not make the slips" run={printSlips}>
              Sign-in slips
            </ActionButton>
          )}
          {isTeacher && (
            <>
              <Button icon={UserPlus} onClick={() => addPerson(classroom, reload)}>
                Add a person
              </Button>
              <Button variant="primary" icon={FileUp} onClick={() => setImporting(true)}>
                Import a roster
              </Button>
            </>
          )}
        </div>
      </div>
      <Loaded load={members} what="the list of people">
        {table}
      </Loaded>
      {settings.students === 0 && (
        <EmptyState icon={Users} title="No students yet">
          They appear here as they join with the code. With a roster, their accounts are made for
          them, and you hand out slips with their passwords.
        </EmptyState>
      )}
      {isImporting && (
        <RosterDialog
          classroom={classroom}
          onImported={reload}
          onClose={() => setImporting(false)}
        />
      )}
    </div>
  );
}
