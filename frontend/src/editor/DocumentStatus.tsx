import {
  Check,
  CircleAlert,
  CircleDashed,
  Eye,
  LoaderCircle,
  type LucideIcon,
  Users,
} from "lucide-react";
import { runCommand } from "../workbench/commands";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { convert } from "./actions";
import type { TextBuffer } from "./buffer";
import { colourOf } from "./colours";
import { FileDocument, type SaveStatus } from "./document";
import type { OpenDocument } from "./documents";
import type { Colleague } from "./fileState";
import { ENCODINGS, encodingLabel, indentLabel, LINE_ENDS } from "./formats";
import { StatusMenu } from "./StatusMenu";

const LABELS: Record<SaveStatus | "read-only", [LucideIcon, string]> = {
  saved: [Check, "Saved"],
  unsaved: [CircleDashed, "Unsaved"],
  saving: [LoaderCircle, "Saving…"],
  failed: [CircleAlert, "Save failed"],
  conflict: [CircleAlert, "Conflict"],
  deleted: [CircleAlert, "Deleted"],
  "read-only": [Eye, "Read-only"],
};
const INDENTS = ["  ", "    ", "        ", "\t"];
const MOST_NAMED = 3;

/** The status bar's items for the file on show. */
export function DocumentStatus({ document }: { document: OpenDocument }) {
  const { live } = useSession();
  useStore<object>(document);
  const text = document instanceof FileDocument ? document.state : null;
  if (!(document instanceof FileDocument ? text?.buffer : document.state.opened)) return null;
  const { status } = document;
  const isViewing = status === "saved" && text?.readOnly;
  const shown = isViewing ? "read-only" : status === "failed" && !live ? "unsaved" : status;
  const [Icon, label] = LABELS[shown];
  return (
    <>
      {document instanceof FileDocument && text?.buffer && (
        <div className="file-status">
          <Colleagues document={document} buffer={text.buffer} />
          <BufferStatus buffer={text.buffer} />
          <FormatStatus document={document} />
        </div>
      )}
      <span className="save-status" data-status={shown}>
        <Icon size={13} aria-hidden />
        {label}
      </span>
    </>
  );
}

function Colleagues({ document, buffer }: { document: FileDocument; buffer: TextBuffer }) {
  const { colleagues } = useStore(document);
  if (colleagues.length === 0) return null;
  function goTo({ offset }: Colleague) {
    if (offset === null) return;
    const line = buffer.text.lineAt(Math.min(offset, buffer.text.length));
    document.reveal({ line: line.number, column: offset - line.from + 1 });
    focusArea("editor");
  }
  const rest = colleagues.slice(MOST_NAMED).map(({ name }) => name);
  return (
    <ul className="colleagues" aria-label="Also in this file">
      {colleagues.slice(0, MOST_NAMED).map((person) => (
        <li key={person.name}>
          <button
            type="button"
            title={person.canEdit ? `Go to ${person.name}'s cursor` : `${person.name} is viewing`}
            style={{ background: colourOf(person.name) }}
            onClick={() => goTo(person)}
          >
            {!person.canEdit && <Eye size={11} aria-hidden />}
            <span>{person.name}</span>
          </button>
        </li>
      ))}
      {rest.length > 0 && (
        <li title={rest.join(", ")}>
          <Users size={12} aria-hidden /> +{rest.length}
        </li>
      )}
    </ul>
  );
}

function BufferStatus({ buffer }: { buffer: TextBuffer }) {
  const model = useModel();
  const { line, column, cursors, selected, indent, language } = useStore(buffer);
  const indents = INDENTS.map((each) => ({
    label: `Indent with ${indentLabel(each)}`,
    onSelect: () => buffer.setIndent(each),
  }));
  return (
    <>
      <button
        type="button"
        className="status-button"
        title="Go to a line"
        onClick={() => runCommand(model, "editor.goToLine")}
      >
        {cursors > 1 ? `${cursors} cursors` : `Ln ${line}, Col ${column}`}
        {selected > 0 && ` (${selected} selected)`}
      </button>
      <span className="status-detail">{language}</span>
      <StatusMenu name="Indentation" value={indentLabel(indent)} items={indents} />
    </>
  );
}

function FormatStatus({ document }: { document: FileDocument }) {
  const { format, readOnly } = useStore(document);
  const saveAs = ENCODINGS.map(([label, encoding, bom = false]) => ({
    label: `Save as ${label}`,
    onSelect: () => convert(document, { type: "set_format", encoding, bom }),
  }));
  const reopenAs = ENCODINGS.filter(([label]) => !label.endsWith("BOM")).map(
    ([label, encoding]) => ({
      label: `Reopen as ${label}`,
      onSelect: () => convert(document, { type: "reopen", encoding }),
    }),
  );
  const lineEnds = LINE_ENDS.map(([label, line_end]) => ({
    label: `End lines with ${label}`,
    onSelect: () => convert(document, { type: "set_format", line_end }),
  }));
  return (
    <>
      <StatusMenu
        name="Encoding"
        value={encodingLabel(format)}
        items={saveAs}
        more={{ label: "Reopen in another encoding…", items: reopenAs }}
        disabled={readOnly}
      />
      <StatusMenu
        name="Line ends"
        value={format.line_end === "\n" ? "LF" : "CRLF"}
        items={lineEnds}
        disabled={readOnly}
      />
    </>
  );
}
