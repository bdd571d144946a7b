import { GitFork } from "lucide-react";
import { useEffect, useState } from "react";
import { api, body, hasCode, messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { pageOf } from "../dashboard/sandboxes";
import { useEvents } from "../events/useEvents";
import { Button } from "../ui/Button";
import { Spinner } from "../ui/Spinner";
import { useStore } from "../workbench/store";
import type { Sandbox } from "./api";
import { CopyProgress } from "./CopyProgress";
import { Copying, takeForkRequest } from "./copying";
import { LEFT_OUT } from "./roles";

/** What somebody who may only fork sees in place of the workbench. It never wakes the sandbox. */
export function ForkPage({ id }: { id: string }) {
  const { data, error, reload } = useLoad(() =>
    body(api.GET("/api/v1/sandboxes/{sandbox_id}", { params: { path: { sandbox_id: id } } })),
  );
  useEvents(() => void reload());
  const mayOpen = data !== undefined && data.role !== "fork";
  useEffect(() => {
    if (mayOpen) location.reload();
  }, [mayOpen]);

  if (hasCode(error, "sandbox_not_found")) {
    return (
      <>
        <h1>You no longer have access</h1>
        <p className="muted" role="alert">
          Its owner stopped sharing this sandbox, or deleted it. A copy that you made stays yours.
        </p>
      </>
    );
  }
  if (data) return <Offer sandbox={data} />;
  if (error === undefined) return <Spinner label="Loading…" />;
  return (
    <>
      <h1>Could not load this sandbox</h1>
      <p className="muted">{messageOf(error)}</p>
      <Button onClick={() => location.reload()}>Try again</Button>
    </>
  );
}

function Offer({ sandbox }: { sandbox: Sandbox }) {
  const [copying] = useState(() => new Copying(sandbox));
  const { busy, copy, problem } = useStore(copying);
  useEffect(() => {
    if (takeForkRequest()) void copying.start();
  }, [copying]);
  useEffect(() => {
    if (copy) location.assign(pageOf(copy));
  }, [copy]);
  return (
    <>
      <h1>{sandbox.name}</h1>
      <p>
        <strong>{sandbox.owner}</strong> lets you fork a copy of this sandbox, which will be yours
        alone.
      </p>
      <p className="muted">{LEFT_OUT}</p>
      <CopyProgress copying={copying} />
      {copy ? (
        <a className="button primary" href={pageOf(copy)}>
          Open your copy
        </a>
      ) : (
        <Button
          variant="primary"
          icon={GitFork}
          aria-disabled={busy}
          autoFocus
          onClick={() => copying.start()}
        >
          {problem ? "Try again" : "Fork your own copy"}
        </Button>
      )}
    </>
  );
}
