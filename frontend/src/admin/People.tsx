import {
  Box,
  Gauge,
  Link,
  ScrollText,
  Shield,
  ShieldOff,
  Unlink,
  UserCheck,
  UserX,
} from "lucide-react";
import { useState } from "react";
import { allItems, api, body, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { RelativeTime } from "../pages/RelativeTime";
import { SearchBox } from "../pages/SearchBox";
import { SecretDialog } from "../pages/SecretDialog";
import { type Column, Table } from "../pages/Table";
import { confirm } from "../ui/confirm";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { formatCount } from "./cells";
import { addressOf, useFilters } from "./filters";
import { Invitations } from "./Invitations";
import { InviteButton } from "./InviteButton";
import { Paged } from "./Paged";
import { OwnQuotasTag, QuotaDialog } from "./QuotaDialog";
import { usePages } from "./usePages";

type User = Schemas["ManagedUser"];

const CHANGES = {
  Deactivate: {
    fields: { active: false },
    warning:
      "They are signed out and their sandboxes stop. Their API keys do not work until you reactivate them. Nothing is deleted.",
  },
  Reactivate: { fields: { active: true }, warning: undefined },
  Promote: {
    fields: { admin: true },
    warning: "As an admin they can sign in as anybody, and delete anybody's sandboxes.",
  },
  Disconnect: {
    fields: { connected: false },
    warning:
      "Single sign-on no longer opens this account. They need its password, or a sign-in link, to get in and connect again.",
  },
  Demote: {
    fields: { admin: false },
    warning: "They stop being an admin, and the links that they handed out stop working.",
  },
} as const;

const COLUMNS: Column<User>[] = [
  {
    title: "Username",
    cell: (user) => (
      <div className="row-title">
        <span className={user.active ? "truncate" : "truncate muted"}>{user.username}</span>
        {user.admin && <span className="tag">Admin</span>}
        {!user.active && <span className="tag">Deactivated</span>}
        <OwnQuotasTag user={user} />
      </div>
    ),
  },
  { title: "Email", optional: true, cell: (user) => user.email },
  {
    title: "Sandboxes",
    width: 96,
    optional: true,
    cell: ({ used }) => formatCount(used.sandboxes),
  },
  {
    title: "Joined",
    width: 128,
    optional: true,
    cell: (user) => <RelativeTime at={user.created_at} />,
  },
  {
    title: "Last sign-in",
    width: 128,
    optional: true,
    cell: ({ last_signed_in_at: at }) => (at ? <RelativeTime at={at} /> : "Never"),
  },
];

export function People({ me }: { me: string }) {
  const invitations = useLoad(() =>
    allItems((query) => api.GET("/api/v1/invitations", { params: { query } })),
  );
  const filters = useFilters("search");
  const users = usePages(filters.values, (page) =>
    api.GET("/api/v1/admin/users", { params: { query: { ...filters.values, ...page } } }),
  );
  const [edited, setEdited] = useState<User>();
  const [link, setLink] = useState<Schemas["SignInLink"] & { username: string }>();

  async function issueLink(username: string) {
    const params = { path: { username } };
    const issued = await body(api.POST("/api/v1/users/{username}/sign-in-link", { params }));
    setLink({ ...issued, username });
  }

  async function change(action: keyof typeof CHANGES, username: string) {
    const { fields, warning } = CHANGES[action];
    const question = { title: `${action} ${username}?`, body: warning, action, danger: true };
    if (warning && !(await confirm(question))) return;
    const params = { path: { username } };
    await attempt(`Could not ${action.toLowerCase()} ${username}`, () =>
      api.PATCH("/api/v1/admin/users/{username}", { params, body: fields }),
    );
    // An admin who is deactivated or demoted loses their invitations.
    await Promise.all([users.reload(), invitations.reload()]);
  }

  function menuOf(user: User): MenuItem[] {
    const { username, active, admin, connected } = user;
    const disconnect = () => change("Disconnect", username);
    return [
      {
        label: "Show their sandboxes",
        icon: Box,
        onSelect: () => location.assign(addressOf("sandboxes", { owner: username })),
      },
      {
        label: "Show what they did",
        icon: ScrollText,
        onSelect: () => location.assign(addressOf("audit", { actor: username })),
      },
      { label: "Set quotas", icon: Gauge, separated: true, onSelect: () => setEdited(user) },
      {
        label: "Issue a sign-in link",
        icon: Link,
        disabled: !active,
        onSelect: () =>
          attempt(`Could not issue a link for ${username}`, () => issueLink(username)),
      },
      ...(connected
        ? [{ label: "Disconnect single sign-on", icon: Unlink, onSelect: disconnect }]
        : []),
      {
        label: admin ? "Demote to user" : "Promote to admin",
        icon: admin ? ShieldOff : Shield,
        disabled: username === me,
        onSelect: () => change(admin ? "Demote" : "Promote", username),
      },
      {
        label: active ? "Deactivate" : "Reactivate",
        icon: active ? UserX : UserCheck,
        danger: active,
        disabled: username === me,
        onSelect: () => change(active ? "Deactivate" : "Reactivate", username),
      },
    ];
  }

  return (
    <div className="section">
      <div className="admin-bar">
        <SearchBox
          label="Search people"
          value={filters.values.search}
          onChange={(text) => filters.set("search", text)}
        />
        <InviteButton onInvited={invitations.reload} />
      </div>
      {!filters.isAnySet && !users.error && <Invitations invitations={invitations} />}
      <Paged pages={users} what="the list of people" filters={filters}>
        {({ items }) => (
          <Table
            label="People"
            rows={items}
            rowKey={(user) => user.username}
            columns={COLUMNS}
            actions={(user) => (
              <MenuButton label={`Actions for ${user.username}`} items={menuOf(user)} />
            )}
          />
        )}
      </Paged>
      {edited && (
        <QuotaDialog user={edited} onSaved={users.reload} onClose={() => setEdited(undefined)} />
      )}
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
    </div>
  );
}
