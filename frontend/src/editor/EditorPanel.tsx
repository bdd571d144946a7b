import {
  FileCode,
  FileDiff,
  FilePlus,
  NotebookPen,
} from "lucide-react";
import { lazy, Suspense } from "react";
import { iconFor } from "../files/icons";
import { baseName, displayPath, HOME, parentOf } from "../files/paths";
import type { DiffTarget } from "../timeline/timeline";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { focusArea, useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { Tab, TabList } from "../workbench/Tabs";
import { closeFile, createNotebook, openFile } from "./actions";
import { DocumentView } from "./DocumentView";
import type { OpenDocument } from "./documents";
import { NotebookTab } from "./NotebookTab";
import { NotebookDocument } from "./notebookDocument";
import "./editor.css";

const DiffView = lazy(() => import("../timeline/DiffView"));

export function EditorPanel() {
  const { documents, timeline } = useModel();
  const { open, active } = useStore(documents);
  const { diff } = useStore(timeline);
  const names = open.map(({ state }) => baseName(state.path));
  return (
    <section className="panel" aria-label="Editor" data-area="editor" tabIndex={-1}>
      {(active || diff) && (
        <div className="panel-bar">
          <TabList label="Open files">
            {open.map((document) => (
              <FileTab
                key={document.id}
                document={document}
                active={document === active && !diff}
                names={names}
              />
            ))}
            {diff && <DiffTab diff={diff} />}
          </TabList>
        </div>
      )}
      {diff ? (
        <Suspense>
          <DiffView key={`${diff.checkpoint.id}:${diff.path}`} {...diff} />
        </Suspense>
      ) : active instanceof NotebookDocument ? (
        <NotebookTab key={active.id} document={active} />
      ) : active ? (
        <DocumentView key={active.id} document={active} />
      ) : (
        <NoFile />
      )}
    </section>
  );
}

interface FileTabProps {
  document: OpenDocument;
  active: boolean;
  /** The names of all open files. One that occurs twice is shown with its folder. */
  names: string[];
}

function FileTab({ document, active, names }: FileTabProps) {
  const model = useModel();
  const state = useStore<{ path: string }>(document);
  const name = baseName(state.path);
  const ambiguous = names.indexOf(name) !== names.lastIndexOf(name);
  const { status } = document;
  return (
    <Tab
      icon={iconFor(name)}
      name={name}
      note={ambiguous ? baseName(displayPath(parentOf(state.path))) : undefined}
      title={displayPath(state.path)}
      active={active}
      status={status === "saved" ? undefined : status}
      onSelect={() => openFile(model, state.path)}
      onClose={() => closeFile(model, document)}
    />
  );
}

function DiffTab({ diff }: { diff: DiffTarget }) {
  const { timeline } = useModel();
  return (
    <Tab
      icon={FileDiff}
      name={baseName(diff.path)}
      note="changes"
      title={displayPath(diff.path)}
      active
      onSelect={() => focusArea("editor")}
      onClose={() => {
        timeline.showDiff(null);
        focusArea("editor");
      }}
    />
  );
}

function NoFile() {
  const model = useModel();
  const { explorer } = model;
  const { usable } = useSession();
  useArea("editor");
  const create = (
    <>
      <Button
        icon={FilePlus}
        disabled={!usable}
        onClick={() => explorer.setNaming({ action: "file", path: HOME })}
      >
        Create a file
      </Button>
      <Button icon={NotebookPen} disabled={!usable} onClick={() => createNotebook(model, HOME)}>
        Create a notebook
      </Button>
    </>
  );
  return (
    <EmptyState icon={FileCode} title="No file is open" actions={create}>
      Pick one in the file tree, or make a new one. Edits save as you type.
    </EmptyState>
  );
}
