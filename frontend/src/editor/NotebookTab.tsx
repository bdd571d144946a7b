import { TriangleAlert } from "lucide-react";
import { useEffect, useMemo } from "react";
import { baseName } from "../files/paths";
import type { Notebook, NotebookPlace } from "../notebook";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { closeFile, openFile, reopen } from "./actions";
import type { NotebookDocument } from "./notebookDocument";

/** Loads a notebook, and joins it to the workbench around it. */
export function NotebookTab({ document }: { document: NotebookDocument }) {
  const model = useModel();
  const { path, loaded, error } = useStore(document);
  const name = baseName(path);
  useEffect(() => void document.load(), [document]);
  const place = useMemo(
    (): NotebookPlace => ({
      openFile: (path) => openFile(model, path),
      openAsText: () => void reopen(model, document),
      close: () => void closeFile(model, document),
    }),
    [model, document],
  );

  function content() {
    if (loaded) return <loaded.View notebook={loaded.notebook} place={place} />;
    if (!error) return <Spinner label={`Opening ${name}…`} />;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <EmptyState icon={TriangleAlert} title={`Could not open ${name}`} actions={reload}>
        The part of this page that shows notebooks did not load.
      </EmptyState>
    );
  }

  return (
    <div className="panel-body" role="tabpanel" aria-label={name}>
      {content()}
      {loaded && <Focus notebook={loaded.notebook} />}
    </div>
  );
}

function Focus({ notebook }: { notebook: Notebook }) {
  const { status, obstacle } = useStore(notebook);
  const cells = { focus: () => notebook.selection.refocus() };
  useArea("editor", Boolean(status || obstacle), obstacle ? null : cells);
  return null;
}
