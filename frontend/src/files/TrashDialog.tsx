import { useState } from "react";
import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { RelativeTime } from "../pages/RelativeTime";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Spinner } from "../ui/Spinner";
import type { Model } from "../workbench/model";
import { displayPath } from "./paths";

export function showTrash(model: Model): Promise<void> {
  return ask((done) => <TrashDialog model={model} onClose={() => done()} />);
}

function TrashDialog({ model, onClose }: { model: Model; onClose(): void }) {
  const { files, explorer } = model;
  const { data, error, reload } = useLoad(() => files.listTrash());
  const [failure, setFailure] = useState<unknown>();
  const change = (work: Promise<void>) => work.then(setFailure, setFailure).then(reload);
  const problem = failure ?? error;

  async function empty() {
    const question = { title: "Empty the trash?", body: "This cannot be undone.", danger: true };
    if (await confirm({ ...question, action: "Empty" })) await change(files.emptyTrash());
  }

  return (
    <Dialog title="Trash" onClose={onClose}>
      <p className="muted">What you delete is kept for up to a week, while the disk has room.</p>
      {!data && !error && <Spinner label="Loading…" />}
      {data?.length === 0 && <p>The trash is empty.</p>}
      <ul className="trash-list">
        {data?.map(({ id, path, deleted_at }) => (
          <li key={id}>
            <span className="truncate" title={path}>
              {displayPath(path)}
            </span>
            <span className="muted">
              <RelativeTime at={deleted_at} />
            </span>
            <Button
              small
              aria-label={`Restore ${displayPath(path)}`}
              onClick={() => change(files.restore(id).then(() => explorer.reveal(path)))}
            >
              Restore
            </Button>
          </li>
        ))}
      </ul>
      {problem !== undefined && (
        <p className="banner error" role="alert">
          {messageOf(problem)}
        </p>
      )}
      <DialogActions>
        <Button disabled={!data?.length} onClick={empty}>
          Empty the trash
        </Button>
        <Button variant="primary" data-autofocus onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
