import { Link, UserCheck, UserX } from "lucide-react";
import { useState } from "react";
import { allItems, api, body, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { NoMatches } from "../pages/NoMatches";
import { RelativeTime } from "../pages/RelativeTime";
import { matches, SearchBox } from "../pages/SearchBox";
import { SecretDialog } from "../pages/SecretDialog";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { confirm } from "../ui/confirm";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { Invitations } from "./Invitations";
import { InviteButton } from "./InviteButton";

type User = Schemas["User"];

const COLUMNS: Column<User>[] = [
  {
    title: "Username",
    cell: (user) => (
      <div className="row-title">
        <span className={user.active ? "truncate" : "truncate muted"}>{user.username}</span>
        {user.admin && <span className="tag">Admin</span>}
        {!user.active && <span className="tag">Deactivated</span>}
      </div>
    ),
  },
  { title: "Email", optional: true, cell: (user) => user.email },
  {
    title: "Joined",
    width: 160,
    optional: true,
    cell: (user) => <RelativeTime at={user.created_at} />,
  },
  {
    title: "Last sign-in",
    width: 128,
    cell: ({ last_signed_in_at: at }) => (at ? <RelativeTime at={at} /> : "Never"),
  },
];

export function People({ me }: { me: string }) {
  const invitations = useLoad(() =>
    allItems((query) => api.GET("/api/v1/invitations", { params: { query } })),
  );
  const users = useLoad(() =>
    allItems((page) => api.GET("/api/v1/users", { params: { query: { ...page, limit: 1000 } } })),
  );
  const [query, setQuery] = useState("");
  const [link, setLink] = useState<Schemas["SignInLink"] & { username: string }>();

  async function issueLink(username: string) {
    const params = { path: { username } };
    const issued = await body(api.POST("/api/v1/users/{username}/sign-in-link", { params }));
    setLink({ ...issued, username });
  }

  async function setActive(username: string, active: boolean) {
    if (!active && !(await confirmDeactivation(username))) return;
    await attempt(`Could not ${active ? "reactivate" : "deactivate"} ${username}`, () =>
      api.PATCH("/api/v1/users/{username}", { params: { path: { username } }, body: { active } }),
    );
    // Deactivating an admin revokes their invitations.
    await Promise.all([users.reload(), invitations.reload()]);
  }

  const menuOf = ({ username, active }: User): MenuItem[] => [
    {
      label: "Issue a sign-in link",
      icon: Link,
      disabled: !active,
      onSelect: () => attempt(`Could not issue a link for ${username}`, () => issueLink(username)),
    },
    {
      label: active ? "Deactivate" : "Reactivate",
      icon: active ? UserX : UserCheck,
      danger: active,
      disabled: username === me,
      onSelect: () => setActive(username, !active),
    },
  ];

  function table(all: User[]) {
    const rows = all.filter((user) => matches(query, [user.username, user.email]));
    if (rows.length === 0) return <NoMatches query={query} onClear={() => setQuery("")} />;
    return (
      <Table
        label="People"
        rows={rows}
        rowKey={(user) => user.username}
        columns={COLUMNS}
        actions={(user) => (
          <MenuButton label={`Actions for ${user.username}`} items={menuOf(user)} />
        )}
      />
    );
  }

  return (
    <Section
      title="People"
      actions={
        <>
          <SearchBox label="Search people" value={query} onChange={setQuery} />
          <InviteButton onInvited={invitations.reload} />
        </>
      }
    >
      {!query && !users.error && <Invitations invitations={invitations} />}
      <Loaded load={users} what="the list of people">
        {table}
      </Loaded>
      {link && (
        <SecretDialog
          title={`Sign-in link for ${link.username}`}
          kind="link"
          secret={link.url}
          onClose={() => setLink(undefined)}
        >
          <p className="muted">
            Whoever opens it is signed in as {link.username} and can choose a new password. It works
            once and expires <RelativeTime at={link.expires_at} />.
          </p>
        </SecretDialog>
      )}
    </Section>
  );
}

function confirmDeactivation(username: string): Promise<boolean> {
  return confirm({
    title: `Deactivate ${username}?`,
    body: "They are signed out, and their API keys stop working until you reactivate them. Their sandboxes stay as they are.",
    action: "Deactivate",
    danger: true,
  });
}
