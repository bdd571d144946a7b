import { Check, CircleAlert, CircleDashed, LoaderCircle, type LucideIcon } from "lucide-react";
import { useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import type { TextBuffer } from "./buffer";
import { type FileDocument, type SaveStatus, saveStatus } from "./document";

const LABELS: Record<SaveStatus, [LucideIcon, string]> = {
  saved: [Check, "Saved"],
  unsaved: [CircleDashed, "Unsaved"],
  saving: [LoaderCircle, "Saving…"],
  failed: [CircleAlert, "Save failed"],
  conflict: [CircleAlert, "Conflict"],
  deleted: [CircleAlert, "Deleted"],
};

/** The status bar's items for the file on show. */
export function DocumentStatus({ document }: { document: FileDocument }) {
  const { live } = useSession();
  const state = useStore(document);
  if (!state.buffer) return null;
  const status = saveStatus(state);
  const shown = status === "failed" && !live ? "unsaved" : status;
  const [Icon, label] = LABELS[shown];
  return (
    <>
      <BufferStatus buffer={state.buffer} />
      <span className="status-detail">{state.format.bom ? "UTF-8 with BOM" : "UTF-8"}</span>
      <span className="status-detail">{state.format.lineEnd === "\n" ? "LF" : "CRLF"}</span>
      <span className="save-status" data-status={shown}>
        <Icon size={13} aria-hidden />
        {label}
      </span>
    </>
  );
}

function BufferStatus({ buffer }: { buffer: TextBuffer }) {
  const { line, column, indent, language } = useStore(buffer);
  return (
    <>
      <span>
        Ln {line}, Col {column}
      </span>
      <span className="status-detail">{language}</span>
      <span className="status-detail">{indent === "\t" ? "Tabs" : `${indent.length} spaces`}</span>
    </>
  );
}
