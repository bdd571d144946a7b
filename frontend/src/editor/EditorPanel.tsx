import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { DocumentView } from "./DocumentView";
import { NotebookTab } from "./NotebookTab";
import { NotebookDocument } from "./notebookDocument";
import "./editor.css";

/** The content of a file's tab. */
export function EditorPanel({ path }: { path: string }) {
  const { documents } = useModel();
  useStore(documents);
  const document = documents.find(path);
  if (document instanceof NotebookDocument) {
    return <NotebookTab key={document.id} document={document} />;
  }
  return document && <DocumentView key={document.id} document={document} />;
}
