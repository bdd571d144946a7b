import { NotebookText, TriangleAlert } from "lucide-react";
import { baseName } from "../files/paths";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { reopen } from "./actions";
import { DocumentNotice } from "./DocumentNotice";
import type { FileDocument } from "./document";
import { isNotebook } from "./notebookDocument";
import { ObstacleView } from "./ObstacleView";
import { SourceView } from "./SourceView";
import "./editor.css";

export interface DocumentViewProps {
  document: FileDocument;
  /** Of several views on show, only the active one answers `focusArea` and goes to a line. */
  active?: boolean;
}

/** All that a file's tab holds. One document can be shown by several of these at once. */
export function DocumentView({ document, active = true }: DocumentViewProps) {
  const model = useModel();
  const session = useSession();
  const live = session.live || session.state.waking !== null;
  const { path, buffer, obstacle, error } = useStore(document);
  const name = baseName(path);
  useArea("editor", active && !buffer && Boolean(obstacle || error || !live));

  function content() {
    if (buffer) return <SourceView document={document} buffer={buffer} active={active} />;
    if (obstacle) return <ObstacleView document={document} obstacle={obstacle} />;
    if (live && !error) return <Spinner label={`Opening ${name}…`} />;
    const retry = live && <Button onClick={() => document.sync()}>Try again</Button>;
    return (
      <EmptyState icon={TriangleAlert} title={`Could not open ${name}`} actions={retry}>
        {live ? error : "It opens when the sandbox is in reach again."}
      </EmptyState>
    );
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the focus leave.
    <div
      className="panel-body"
      // The next thing the user does may be to run the file.
      onBlur={() => document.edited && void document.save()}
    >
      {isNotebook(path) && (
        <Notice icon={NotebookText} title="This is the text of a notebook">
          <Button small onClick={() => reopen(model, document)}>
            Open as a notebook
          </Button>
        </Notice>
      )}
      {buffer && <DocumentNotice document={document} />}
      {content()}
    </div>
  );
}
