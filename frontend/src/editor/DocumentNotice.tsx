import { CircleAlert, FileDiff, FileX } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "../ui/Button";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { closeFile, keepBoth } from "./actions";
import type { FileDocument } from "./document";

interface Props {
  document: FileDocument;
}

/** Says why a file is not being saved, and offers the ways out. */
export function DocumentNotice({ document }: Props) {
  const model = useModel();
  const { live } = useSession();
  const { conflict, deleted, edited, error } = useStore(document);
  if (conflict) return <ConflictNotice document={document} />;
  if (deleted) {
    return (
      <Notice
        icon={FileX}
        tone="warning"
        title="This file was deleted or moved"
        detail={error ?? "Its text is kept in this tab."}
      >
        <Choice label="Restore file" disabled={!live} run={() => document.keepMine()} />
        <Button small onClick={() => closeFile(model, document)}>
          Close
        </Button>
      </Notice>
    );
  }
  if (!edited || !error || !live) return null;
  return (
    <Notice icon={CircleAlert} tone="error" title="Could not save" detail={error}>
      <Choice label="Retry" run={() => document.save()} />
    </Notice>
  );
}

function ConflictNotice({ document }: Props) {
  const model = useModel();
  const { live } = useSession();
  const { buffer, conflict, error } = useStore(document);
  const [comparing, setComparing] = useState(false);
  const theirs = conflict && "text" in conflict ? conflict.text : null;

  useEffect(() => {
    if (!comparing) return;
    buffer?.compareWith(theirs);
    return () => buffer?.compareWith(null);
  }, [buffer, theirs, comparing]);

  const hint = comparing ? "Red is on disk, green is yours." : "Your edits are not saved yet.";
  return (
    <Notice icon={FileDiff} tone="warning" title="This file changed on disk" detail={error ?? hint}>
      {theirs && (
        <Button small aria-pressed={comparing} onClick={() => setComparing(!comparing)}>
          Compare
        </Button>
      )}
      <Choice label="Keep mine" disabled={!live} run={() => document.keepMine()} />
      <Choice label="Use the disk's" run={() => document.takeTheirs()} />
      <Choice label="Keep both" disabled={!live} run={() => keepBoth(model, document)} />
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
