import { useEffect, useRef } from "react";
import { pageOf } from "../dashboard/sandboxes";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { toast } from "../ui/toasts";
import { useStore } from "../workbench/store";
import type { Sandbox } from "./api";
import { CopyProgress } from "./CopyProgress";
import { Copying } from "./copying";
import { LEFT_OUT } from "./roles";

/** Forks somebody else's sandbox in a dialog. If that is closed early, a toast has the outcome. */
export async function forkCopy(source: Sandbox, saveEdits?: () => Promise<void>): Promise<void> {
  const copying = new Copying(source, saveEdits);
  void copying.start();
  await ask((done) => <ForkDialog copying={copying} onClose={() => done()} />);
  if (!copying.state.busy) return;
  await new Promise<void>((resolve) => copying.subscribe(resolve));
  const { copy, problem } = copying.state;
  if (copy) toast(`Forked as ${copy.name}`, { action: { label: "Open", href: pageOf(copy) } });
  else toast(`Could not fork ${source.name}`, { detail: problem ?? undefined, error: true });
}

function ForkDialog({ copying, onClose }: { copying: Copying; onClose(): void }) {
  const { busy, copy, problem } = useStore(copying);
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (copy) link.current?.focus();
  }, [copy]);
  return (
    <Dialog title={copy ? "Your copy is ready" : `Fork ${copying.source.name}`} onClose={onClose}>
      <p className="muted">{LEFT_OUT}</p>
      <CopyProgress copying={copying} />
      <DialogActions>
        <Button onClick={onClose}>{busy ? "Continue in the background" : "Not now"}</Button>
        {problem && (
          <Button variant="primary" onClick={() => copying.start()}>
            Try again
          </Button>
        )}
        {copy && (
          <a ref={link} className="button primary" href={pageOf(copy)}>
            Open your copy
          </a>
        )}
      </DialogActions>
    </Dialog>
  );
}
