import { FileBraces, FileX, Lock, type LucideIcon, TriangleAlert, Weight } from "lucide-react";
import { WORDINGS } from "../files/api";
import { baseName } from "../files/paths";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useStore } from "../workbench/store";
import { CellList } from "./CellList";
import { Notices } from "./Notices";
import type { Notebook } from "./notebook";
import { ShortcutsDialog } from "./ShortcutsDialog";
import { Toolbar } from "./Toolbar";
import { Variables } from "./Variables";
import "./notebook.css";

/** What a notebook needs from whatever holds it. Keep it the same object. */
export interface NotebookPlace {
  openFile(path: string): void;
  openAsText(): void;
  close(): void;
}

export interface NotebookProps {
  notebook: Notebook;
  place: NotebookPlace;
}

const OBSTACLES: Record<string, [LucideIcon, string]> = {
  broken_notebook: [FileBraces, "This notebook is broken"],
  file_not_found: [FileX, "This notebook does not exist"],
  file_too_large: [Weight, "This notebook is too large to open"],
  permission_denied: [Lock, "You may not read this notebook"],
};

export function NotebookView({ notebook, place }: NotebookProps) {
  const { status, obstacle, variables, showKeys, readOnly } = useStore(notebook);
  if (obstacle || !status) return <Unopened notebook={notebook} place={place} />;
  return (
    <div className="notebook">
      <Toolbar notebook={notebook} place={place} status={status} />
      {!readOnly && <Notices notebook={notebook} place={place} status={status} />}
      <div className="notebook-body">
        <CellList notebook={notebook} place={place} status={status} />
        {variables && !readOnly && <Variables notebook={notebook} status={status} />}
      </div>
      {showKeys && <ShortcutsDialog onClose={() => notebook.show({ showKeys: false })} />}
    </div>
  );
}

function Unopened({ notebook, place }: NotebookProps) {
  const { path, obstacle } = useStore(notebook);
  const { session } = notebook.services;
  const { waking } = useStore(session);
  const failure = `Could not open ${baseName(path)}`;
  if (!obstacle) {
    if (session.live || waking) return <Spinner label={`Opening ${baseName(path)}…`} />;
    return (
      <EmptyState icon={TriangleAlert} title={failure}>
        It opens when the sandbox is in reach again.
      </EmptyState>
    );
  }
  const [icon, title] = OBSTACLES[obstacle.code] ?? [TriangleAlert, failure];
  const actions = (
    <>
      {obstacle.code === "file_not_found" ? (
        <Button onClick={place.close}>Close</Button>
      ) : (
        <Button variant="primary" onClick={place.openAsText}>
          Open as text
        </Button>
      )}
      <Button onClick={() => notebook.retry()}>Try again</Button>
    </>
  );
  return (
    <EmptyState icon={icon} title={title} actions={actions}>
      {WORDINGS[obstacle.code] ?? obstacle.detail}
    </EmptyState>
  );
}
