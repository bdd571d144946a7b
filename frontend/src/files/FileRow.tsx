import { ChevronRight, CornerDownRight, File } from "lucide-react";
import { LETTERS, type Mark } from "../git/marks";
import { focusArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { NameInput } from "../workbench/NameInput";
import { applyName } from "./actions";
import type { Naming } from "./explorer";
import { iconFor } from "./icons";
import { splitExtension } from "./paths";
import type { Row } from "./rows";

/** What is in a line of the file tree. */
export function FileRow({ row, naming, mark }: { row: Row; naming: Naming | null; mark?: Mark }) {
  const entry = row.kind === "entry" ? row.entry : undefined;
  const renaming = naming?.action === "rename" && naming.path === row.id;
  const Icon = iconOf(row, naming);
  return (
    <>
      {Icon && <Icon size={14} aria-hidden />}
      {naming && (renaming || row.kind === "new") ? (
        <RowNameInput naming={naming} name={entry?.name ?? ""} isFolder={!!entry?.isFolder} />
      ) : (
        <span className="row-label truncate" title={mark ? `${row.label} (${mark})` : row.label}>
          {row.label}
        </span>
      )}
      {entry?.isLink && <CornerDownRight size={12} aria-hidden />}
      {mark && (
        <span className="row-mark" aria-hidden>
          {entry?.isFolder ? "•" : LETTERS[mark]}
        </span>
      )}
    </>
  );
}

function iconOf(row: Row, naming: Naming | null) {
  if (row.kind === "new") return naming?.action === "folder" ? ChevronRight : File;
  return row.kind === "entry" && !row.entry.isFolder ? iconFor(row.label) : null;
}

function RowNameInput(props: { naming: Naming; name: string; isFolder: boolean }) {
  const { naming, name, isFolder } = props;
  const model = useModel();
  return (
    <NameInput
      label={naming.action === "rename" ? "New name" : `Name of the new ${naming.action}`}
      initial={name}
      selected={isFolder ? undefined : splitExtension(name)[0].length}
      onSubmit={(typed) => applyName(model, naming, typed)}
      onDone={({ byKey, submitted }) => {
        if (model.explorer.state.naming === naming) model.explorer.setNaming(null);
        if (byKey) focusArea(submitted && naming.action === "file" ? "editor" : "files");
      }}
    />
  );
}
