import { createAndOpen } from "../dashboard/sandboxes";
import { useBusy } from "../dashboard/useBusy";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Spinner } from "../ui/Spinner";
import { attempt } from "../ui/toasts";
import { type Build, cancelBuild } from "./api";
import { BuildLog, useBuild } from "./BuildLog";

/** Watches a build. Closing it leaves the build running. */
export function BuildDialog({ build: first, onClose }: { build: Build; onClose(): void }) {
  const { data: build = first, reload } = useBuild(first.id);
  const [busy, whileBusy] = useBusy();
  const { id, template, version_number, problem, finished_at, step } = build;
  const cancel = () => attempt("Could not cancel", () => cancelBuild(id)).then(reload);
  const create = () =>
    attempt("Could not create a sandbox", () =>
      createAndOpen({ template: `${template}@${version_number}` }),
    );

  return (
    <Dialog title={`Build of ${template}`} className="wide-dialog" onClose={onClose}>
      {!finished_at && (
        <div className="banner" role="status">
          <Spinner />
          <p className="truncate">{step || "Waiting to start"}</p>
        </div>
      )}
      {problem && (
        <p className="banner error" role="alert">
          {problem.detail}
        </p>
      )}
      {version_number && (
        <p className="banner success" role="status">
          Version {version_number} is ready.
        </p>
      )}
      <BuildLog id={id} />
      <DialogActions>
        {!finished_at && (
          <Button busy={busy} onClick={() => whileBusy(cancel())}>
            Cancel build
          </Button>
        )}
        <Button onClick={onClose}>{finished_at ? "Done" : "Keep building"}</Button>
        {version_number && (
          <Button variant="primary" busy={busy} onClick={() => whileBusy(create())}>
            Create a sandbox
          </Button>
        )}
      </DialogActions>
    </Dialog>
  );
}
