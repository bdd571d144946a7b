import { Replace, ReplaceAll, X } from "lucide-react";
import { type Ref, useMemo, useState } from "react";
import type { Schemas } from "../api/client";
import { openFile, showFile } from "../editor/actions";
import { FileLabel } from "../files/FileLabel";
import { RowActions, RowTree, type TreeRow } from "../files/RowTree";
import type { MenuItem } from "../ui/Menu";
import { hasModifier, MODIFIER } from "../workbench/keys";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { replaceInFile } from "./replacing";
import { type Found, matchId, searchOf } from "./search";

interface Row extends TreeRow {
  file: Found;
  /** The indexes of the matches that it stands for. */
  indexes: number[];
  match?: Schemas["Match"];
}

/** How much of a line comes before the match, which has to fit in a narrow panel. */
const LEAD = 14;

export function Results({ ref }: { ref: Ref<HTMLDivElement> }) {
  const model = useModel();
  const search = searchOf(model);
  const { result, dismissed } = useStore(search);
  const { root } = model.explorer.state;
  const [closed, setClosed] = useState<string[]>([]);
  // By place, so that the keyboard goes on to the next match when one is replaced or dismissed.
  const [place, setPlace] = useState(-1);

  // biome-ignore lint/correctness/useExhaustiveDependencies: `kept` reads `dismissed`.
  const rows = useMemo(() => {
    const files = (result?.items ?? [])
      .map((file) => ({ file, indexes: search.kept(file) }))
      .filter(({ indexes }) => indexes.length > 0);
    return files.flatMap(({ file, indexes }, at): Row[] => {
      const expanded = !closed.includes(file.path);
      const matches = (expanded ? indexes : []).map((index, at) => {
        const match = file.matches[index] as Schemas["Match"];
        const label = (match.before + match.text + match.after).trim();
        const where = { level: 1, position: at + 1, siblings: indexes.length };
        return { ...where, id: matchId(file, index), label, file, indexes: [index], match };
      });
      const label = file.path.slice(root.length + 1);
      const where = { level: 0, position: at + 1, siblings: files.length };
      return [{ ...where, id: file.path, label, file, indexes, expanded }, ...matches];
    });
  }, [search, result, dismissed, closed, root]);

  function actions(row: Row | null | undefined): MenuItem[] {
    if (!row) return [];
    const replace = {
      label: row.match ? "Replace" : "Replace in this file",
      icon: row.match ? Replace : ReplaceAll,
      shortcut: `${MODIFIER}+Enter`,
      onSelect: () => replaceInFile(model, row.file, row.indexes),
    };
    const dismiss = { label: "Dismiss", icon: X, shortcut: "Del" };
    const mayReplace = typeof result?.pattern.replacement === "string";
    return [
      ...(mayReplace ? [replace] : []),
      { ...dismiss, onSelect: () => search.dismiss(row.id) },
    ];
  }

  if (rows.length === 0) return null;
  return (
    <RowTree<Row>
      ref={ref}
      label="Results"
      className="search-results"
      rows={rows}
      cursor={rows[Math.min(place, rows.length - 1)]?.id ?? null}
      onFocus={() => setPlace((now) => Math.max(now, 0))}
      onCursor={(row) => setPlace(row ? rows.indexOf(row) : -1)}
      onExpand={({ id }, open) =>
        setClosed(open ? closed.filter((each) => each !== id) : [...closed, id])
      }
      onOpen={({ file, match }, stay) => (stay ? showFile : openFile)(model, file.path, match)}
      onKey={(event, row) => {
        const isReplace = event.key === "Enter" && hasModifier(event.nativeEvent);
        const shortcut = isReplace ? `${MODIFIER}+Enter` : event.key === "Delete" && "Del";
        const action = actions(row).find((item) => item.shortcut === shortcut);
        action?.onSelect();
        return action !== undefined;
      }}
      menu={actions}
      rowProps={({ match }) => ({ "aria-description": match && `Line ${match.line}` })}
    >
      {(row) => (
        <>
          {row.match ? <MatchText match={row.match} /> : <FileLabel path={row.label} />}
          <RowActions items={actions(row)} />
          {!row.match && <span className="tag">{row.indexes.length}</span>}
        </>
      )}
    </RowTree>
  );
}

function MatchText({ match }: { match: Schemas["Match"] }) {
  const { line, text, after, replacement } = match;
  const before = match.before.trimStart();
  const shown = (part: string) => part.replaceAll("\n", "⏎");
  return (
    <span className="row-label truncate" title={`${line}: ${before}${text}${after}`}>
      {before.length > LEAD ? `…${before.slice(-LEAD)}` : before}
      {replacement === null ? <mark>{shown(text)}</mark> : <del>{shown(text)}</del>}
      {replacement && <ins>{shown(replacement)}</ins>}
      {after}
    </span>
  );
}
