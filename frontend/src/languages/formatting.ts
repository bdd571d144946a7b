import type { EditorView } from "@codemirror/view";
import { Info } from "lucide-react";
import { api, body, hasCode } from "../api/client";
import { baseName } from "../files/paths";
import { toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { applyLate, difference } from "./changes";

const LONGEST_REASON = 300;

/** `onSave` keeps quiet about a file that has no formatter. */
export async function format(
  { session }: Model,
  path: string,
  view: EditorView,
  onSave = false,
): Promise<void> {
  if (!session.canEdit || view.state.readOnly) return;
  const { doc } = view.state;
  try {
    const { text } = await body(
      api.POST("/api/v1/sandboxes/{sandbox_id}/language/format", {
        params: { path: { sandbox_id: session.id } },
        body: { path, text: doc.toString() },
      }),
    );
    // Line ends belong to the file's format, not to the editor's text.
    const changes = difference(doc, text.replaceAll("\r\n", "\n"));
    if (!changes.empty) applyLate(view, doc, changes, "format");
  } catch (error) {
    if (onSave && hasCode(error, "no_formatter", "offline")) return;
    // Half-written code is no emergency, so this notice goes by itself.
    if (!hasCode(error, "no_formatter", "format_failed")) throw error;
    const detail = error.message.split("\n")[0]?.slice(0, LONGEST_REASON);
    toast(`${baseName(path)} was not formatted`, { detail, icon: Info });
  }
}
