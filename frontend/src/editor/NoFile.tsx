import { FileCode, FilePlus, NotebookPen } from "lucide-react";
import { HOME } from "../files/paths";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { createNotebook } from "./actions";

export function NoFile() {
  const model = useModel();
  const { explorer } = model;
  const { usable, canEdit } = useSession();
  useArea("editor");
  const create = (
    <>
      <Button
        icon={FilePlus}
        disabled={!usable}
        onClick={() => {
          model.side.show("Files");
          explorer.setNaming({ action: "file", path: HOME });
        }}
      >
        Create a file
      </Button>
      <Button icon={NotebookPen} disabled={!usable} onClick={() => createNotebook(model, HOME)}>
        Create a notebook
      </Button>
    </>
  );
  return (
    <EmptyState icon={FileCode} title="No file is open" actions={canEdit && create}>
      {canEdit
        ? "Pick one in the file tree, or make a new one. Edits save as you type."
        : "Pick one in the file tree."}
    </EmptyState>
  );
}
