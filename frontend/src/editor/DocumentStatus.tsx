import { Check, CircleAlert, CircleDashed, LoaderCircle, type LucideIcon } from "lucide-react";
import { useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import type { TextBuffer } from "./buffer";
import { FileDocument, type SaveStatus } from "./document";
import type { OpenDocument } from "./documents";

const LABELS: Record<SaveStatus, [LucideIcon, string]> = {
  saved: [Check, "Saved"],
  unsaved: [CircleDashed, "Unsaved"],
  saving: [LoaderCircle, "Saving…"],
  failed: [CircleAlert, "Save failed"],
  conflict: [CircleAlert, "Conflict"],
  deleted: [CircleAlert, "Deleted"],
};

/** The status bar's items for the file on show. */
export function DocumentStatus({ document }: { document: OpenDocument }) {
  const { live } = useSession();
  useStore<object>(document);
  const text = document instanceof FileDocument ? document.state : null;
  if (!(document instanceof FileDocument ? text?.buffer : document.state.opened)) return null;
  const { status } = document;
  const shown = status === "failed" && !live ? "unsaved" : status;
  const [Icon, label] = LABELS[shown];
  return (
    <>
      {text?.buffer && (
        <>
          <BufferStatus buffer={text.buffer} />
          <span className="status-detail">{text.format.bom ? "UTF-8 with BOM" : "UTF-8"}</span>
          <span className="status-detail">{text.format.lineEnd === "\n" ? "LF" : "CRLF"}</span>
        </>
      )}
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
