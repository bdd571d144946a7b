import { isolateHistory } from "@codemirror/commands";
import { diff } from "@codemirror/merge";
import { ChangeSet, type ChangeSpec, type Text } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";

const DIFF_LIMITS = { scanLimit: 20_000, timeout: 500 };

/** Only what differs, so that cursors and other people's edits keep their places. */
export function difference(before: Text, after: string): ChangeSet {
  const changes = diff(before.toString(), after, DIFF_LIMITS).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: after.slice(fromB, toB),
  }));
  return ChangeSet.of(changes, before.length, "\n");
}

/** Applies changes that were worked out for `before`, and keeps what has been typed since. */
export function applyLate(view: EditorView, before: Text, spec: ChangeSpec, event: string): void {
  const { doc } = view.state;
  let changes = ChangeSet.of(spec, before.length, "\n");
  if (doc !== before) changes = changes.map(difference(before, doc.toString()));
  view.dispatch({ changes, userEvent: event, annotations: isolateHistory.of("full") });
}
