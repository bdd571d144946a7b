import { Trash2 } from "lucide-react";
import { api, type Schemas } from "../api/client";
import type { Load } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { type Column, Table } from "../pages/Table";
import { IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { attempt } from "../ui/toasts";

type Invitation = Schemas["Invitation"];

const invitee = (invitation: Invitation) => invitation.note || "anyone with the link";

const COLUMNS: Column<Invitation>[] = [
  {
    title: "Open invitations",
    cell: (invitation) => (
      <div className="row-title">
        <span className="truncate">{invitee(invitation)}</span>
        {invitation.admin && <span className="tag">Admin</span>}
      </div>
    ),
  },
  { title: "Invited by", width: 160, optional: true, cell: (invitation) => invitation.created_by },
  { title: "Expires", width: 128, cell: ({ expires_at }) => <RelativeTime at={expires_at} /> },
];

export function Invitations({ invitations }: { invitations: Load<Invitation[]> }) {
  async function revoke(invitation: Invitation) {
    const sure = await confirm({
      title: "Revoke this invitation?",
      body: `The link for ${invitee(invitation)} stops working.`,
      action: "Revoke",
      danger: true,
    });
    if (!sure) return;
    const params = { path: { invitation_id: invitation.id } };
    await attempt("Could not revoke the invitation", () =>
      api.DELETE("/api/v1/invitations/{invitation_id}", { params }),
    );
    await invitations.reload();
  }

  const { data, error } = invitations;
  if (!error && !data?.length) return null;
  return (
    <Loaded load={invitations} what="the invitations">
      {(rows) => (
        <Table
          label="Open invitations"
          rows={rows}
          rowKey={(invitation) => invitation.id}
          columns={COLUMNS}
          actions={(invitation) => (
            <IconButton
              icon={Trash2}
              label={`Revoke the invitation for ${invitee(invitation)}`}
              onClick={() => revoke(invitation)}
            />
          )}
        />
      )}
    </Loaded>
  );
}
