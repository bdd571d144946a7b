import { useMemo, useState } from "react";
import { FileLabel } from "../files/FileLabel";
import { RowActions, RowTree } from "../files/RowTree";
import { RelativeTime } from "../pages/RelativeTime";
import { useModel } from "../workbench/model";
import { type GitStatus, LETTERS } from "./marks";
import { changeNodes, flatten, historyNode, type Row } from "./rows";
import { useHistory } from "./useHistory";

/** Conflicts, staged and other changes, and the history. Give it the repository as its key. */
export function ChangeTree({ status }: { status: GitStatus }) {
  const model = useModel();
  const history = useHistory(status);
  const [closed, setClosed] = useState<string[]>([]);
  const [cursor, setCursor] = useState<{ id: string; place: number } | null>(null);
  const changes = useMemo(() => changeNodes(model, status), [model, status]);
  const rows = flatten(
    [...changes, ...historyNode(model, status.repo, history)],
    ({ id, commit }) => (commit ? history.files[id] !== undefined : !closed.includes(id)),
  );
  if (rows.length === 0) return null;

  // When a row goes, as a file that is staged does, the keyboard stays at its place.
  const at =
    cursor && (rows.find(({ id }) => id === cursor.id) ?? rows[cursor.place] ?? rows.at(-1));
  return (
    <RowTree
      label="Changes and history"
      className="git-tree"
      rows={rows}
      cursor={at?.id ?? null}
      onCursor={(row) => setCursor(row && { id: row.id, place: rows.indexOf(row) })}
      onExpand={({ id, commit }, open) => {
        if (commit) void history.setOpen(id, open);
        else setClosed(open ? closed.filter((each) => each !== id) : [...closed, id]);
      }}
      onOpen={(row, stay) => row.open?.(stay)}
      onKey={({ key, ctrlKey, metaKey }, row) => {
        const pressed = ctrlKey || metaKey ? null : key === "Delete" ? "Del" : key;
        const action = row?.actions?.find(({ shortcut }) => shortcut === pressed);
        action?.onSelect();
        return action !== undefined;
      }}
      menu={(row) => row?.actions ?? []}
      rowProps={({ mark, detail }) => ({ "data-mark": mark, "aria-description": detail })}
    >
      {(row) => <Line row={row} />}
    </RowTree>
  );
}

function Line({ row }: { row: Row }) {
  const { label, mark, detail, commit, count, actions = [] } = row;
  const title = commit ? `${detail}\n\n${commit.message}` : `${label} (${detail})`;
  return (
    <>
      {mark ? (
        <FileLabel path={label} title={title} />
      ) : (
        <span className="row-label truncate" title={commit && title}>
          {label}{" "}
          {commit && (
            <span className="muted">
              {commit.author}, <RelativeTime at={commit.authored_at} />
            </span>
          )}
        </span>
      )}
      <RowActions items={actions} />
      {count !== undefined && <span className="tag">{count.toLocaleString("en")}</span>}
      {mark && (
        <span className="row-mark" aria-hidden>
          {LETTERS[mark]}
        </span>
      )}
    </>
  );
}
