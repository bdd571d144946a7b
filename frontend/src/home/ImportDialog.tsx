import { useRef, useState } from "react";
import type { Schemas } from "../api/client";
import { formatBytes } from "../dashboard/size";
import { Button } from "../ui/Button";
import { Dialog, DialogActions, FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ProgressBar } from "../ui/ProgressBar";
import { plural } from "../ui/plural";
import { importHome } from "./transfer";
import "./home.css";

type Outcome = Schemas["HomeImport"];

/** Uploads a tar file into a sandbox's home, then says what came of it. */
export function ImportDialog({ sandboxId, onClose }: { sandboxId: string; onClose(): void }) {
  const [sent, setSent] = useState<number>();
  const [outcome, setOutcome] = useState<Outcome>();
  const transfer = useRef<AbortController>(null);

  async function send(form: FormData) {
    transfer.current = new AbortController();
    const options = { signal: transfer.current.signal, onProgress: setSent };
    setSent(0);
    try {
      setOutcome(await importHome(sandboxId, form.get("tar") as File, options));
    } finally {
      setSent(undefined);
    }
  }

  function cancel() {
    transfer.current?.abort();
    onClose();
  }

  if (outcome) return <OutcomeDialog outcome={outcome} onClose={onClose} />;
  return (
    <FormDialog title="Import home" action="Import" staysOpen onSubmit={send} onClose={cancel}>
      <p className="muted">
        The file is unpacked into <code>/home/user</code>. Files of the same name are replaced, and
        the rest stay. A checkpoint is taken first, so you can undo this from the timeline.
      </p>
      <Field
        label="Tar file"
        hint="A .tar or .tar.gz file, such as an exported home."
        name="tar"
        type="file"
        accept=".tar,.gz,.tgz"
        required
      />
      {sent !== undefined && (
        <div>
          <p className="field-hint" role="status">
            {sent < 1 ? "Uploading…" : "Unpacking…"}
          </p>
          <ProgressBar label="Upload" done={sent} />
        </div>
      )}
    </FormDialog>
  );
}

function OutcomeDialog({ outcome, onClose }: { outcome: Outcome; onClose(): void }) {
  const { files, bytes, skipped, skipped_count } = outcome;
  return (
    <Dialog title={`Imported ${plural(files, "file")}`} onClose={onClose}>
      <p className="muted">
        {formatBytes(bytes)} went into <code>/home/user</code>. To undo this, restore the checkpoint
        that was just taken.
      </p>
      {skipped_count > 0 && (
        <div className="banner warning import-skipped">
          <strong>Left out: {plural(skipped_count, "item")}</strong>
          <ul>
            {skipped.map(({ path, reason }) => (
              <li key={path}>
                <code>{path}</code> {reason}
              </li>
            ))}
          </ul>
        </div>
      )}
      <DialogActions>
        <Button variant="primary" data-autofocus onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
