import { CircleAlert, Eye, FileDiff, FileX } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "../ui/Button";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { closeFile, convert, downloadText, keepBoth } from "./actions";
import type { FileDocument } from "./document";
import type { SharedFile } from "./sync/sharedFile";

interface Props {
  document: FileDocument;
  file: SharedFile;
}

/** Says why a file is not being saved, and offers the ways out. */
export function DocumentNotice({ document, file }: Props) {
  const model = useModel();
  const { live } = useSession();
  const { conflict, deleted, edited, error, format, readOnly } = useStore(document);
  if (conflict) return <ConflictNotice document={document} file={file} />;
  if (deleted) {
    return (
      <Notice
        icon={FileX}
        tone="warning"
        title="This file was deleted or moved"
        detail={error ?? "Its text is kept in this tab."}
      >
        {!readOnly && <Choice label="Restore file" disabled={!live} run={() => file.keepMine()} />}
        <Button small onClick={() => closeFile(model, document)}>
          Close
        </Button>
      </Notice>
    );
  }
  if (readOnly) {
    return <Notice icon={Eye} title="Read-only" detail="You are a viewer of this sandbox." />;
  }
  if (!error || !live) return null;
  const title = edited ? "Could not save" : "This file is not in step with the disk";
  return (
    <Notice icon={CircleAlert} tone="error" title={title} detail={error}>
      {edited && !format.encoding.startsWith("utf-") && (
        <Choice
          label="Convert to UTF-8"
          run={() => convert(document, { type: "set_format", encoding: "utf-8" })}
        />
      )}
      <Choice label="Retry" run={() => (edited ? file.save() : file.retry())} />
    </Notice>
  );
}

function ConflictNotice({ document, file }: Props) {
  const model = useModel();
  const { live } = useSession();
  const { buffer, conflict, error, readOnly } = useStore(document);
  const [comparing, setComparing] = useState(false);
  const theirs = conflict?.text ?? null;

  useEffect(() => {
    if (!comparing) return;
    buffer?.compareWith(theirs);
    return () => buffer?.compareWith(null);
  }, [buffer, theirs, comparing]);

  const title = readOnly ? "You can no longer edit this file" : "This file changed on disk";
  const hint = comparing ? "Red is on disk, green is yours." : "Your edits are not saved yet.";
  return (
    <Notice icon={FileDiff} tone="warning" title={title} detail={error ?? hint}>
      {theirs && (
        <Button small aria-pressed={comparing} onClick={() => setComparing(!comparing)}>
          Compare
        </Button>
      )}
      {readOnly ? (
        <Choice label="Download mine" run={() => downloadText(document)} />
      ) : (
        <Choice label="Keep mine" disabled={!live} run={() => file.keepMine()} />
      )}
      <Choice label="Use the disk's" run={() => file.takeTheirs()} />
      {!readOnly && (
        <Choice label="Keep both" disabled={!live} run={() => keepBoth(model, document)} />
      )}
    </Notice>
  );
}

/** A button that ends the notice, and so hands the keyboard back to the editor. */
function Choice({ label, disabled, run }: { label: string; disabled?: boolean; run(): unknown }) {
  return (
    <Button
      small
      disabled={disabled}
      onClick={() => {
        run();
        focusArea("editor");
      }}
    >
      {label}
    </Button>
  );
}
