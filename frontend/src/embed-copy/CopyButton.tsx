import { GitFork } from "lucide-react";
import { useState } from "react";
import { api, body, hasCode, messageOf } from "../api/client";
import { pageOf } from "../dashboard/sandboxes";
import { Working } from "../sharing/CopyProgress";
import { Button } from "../ui/Button";

/** The page has something else to say or offer after these. */
const OUTDATED = ["fork_ended", "embed_off", "embed_not_found", "signed_out"];

interface CopyButtonProps {
  embedId: string;
  /** Of the reader's fork, whose changes the copy is to have. */
  ticket: string | null;
  action: string;
}

export function CopyButton({ embedId, ticket, action }: CopyButtonProps) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();

  async function copy() {
    if (busy) return;
    setBusy(true);
    setError(undefined);
    try {
      // The workbench shows the start, and any wait in line for it.
      const params = { path: { embed_id: embedId }, query: { wait: false } };
      const made = await body(
        api.POST("/api/v1/embeds/{embed_id}/copies", { params, body: { copy_ticket: ticket } }),
      );
      location.replace(pageOf(made));
    } catch (failure) {
      if (hasCode(failure, ...OUTDATED)) return location.reload();
      setError(failure);
      setBusy(false);
    }
  }

  return (
    <>
      {busy && <Working label="Making your copy…" />}
      {error !== undefined && (
        <p className="banner error" role="alert">
          {messageOf(error)}
        </p>
      )}
      <Button variant="primary" icon={GitFork} aria-disabled={busy} onClick={copy}>
        {error === undefined ? action : "Try again"}
      </Button>
      {hasCode(error, "quota_exceeded") && (
        <a className="button" href="/" target="_blank" rel="noopener">
          Make room in your sandboxes
        </a>
      )}
    </>
  );
}
