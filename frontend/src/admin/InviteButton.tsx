import { UserPlus } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { RelativeTime } from "../pages/RelativeTime";
import { SecretDialog } from "../pages/SecretDialog";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";

export function InviteButton({ onInvited }: { onInvited(): void }) {
  const [asking, setAsking] = useState(false);
  const [issued, setIssued] = useState<Schemas["IssuedInvitation"]>();

  async function invite(form: FormData) {
    const options = { note: String(form.get("note")), admin: form.has("admin") };
    setIssued(await body(api.POST("/api/v1/invitations", { body: options })));
    onInvited();
  }

  return (
    <>
      <Button variant="primary" icon={UserPlus} onClick={() => setAsking(true)}>
        Invite
      </Button>
      {asking && (
        <FormDialog
          title="Invite somebody"
          action="Create link"
          onSubmit={invite}
          onClose={() => setAsking(false)}
        >
          <Field label="For (optional)" name="note" hint="Only admins see this." maxLength={80} />
          <label className="checkbox">
            <input type="checkbox" name="admin" />
            Make them an admin
          </label>
        </FormDialog>
      )}
      {issued && !asking && (
        <SecretDialog
          title="Invitation link"
          kind="link"
          secret={issued.url}
          onClose={() => setIssued(undefined)}
        >
          <p className="muted">
            Whoever opens it can make an account. It works once and expires{" "}
            <RelativeTime at={issued.expires_at} />.
          </p>
        </SecretDialog>
      )}
    </>
  );
}
