import type { Sandbox } from "./sandboxes";

/** Forks below this depth line up with their parent, so that a long chain leaves room for names. */
const MAX_INDENT = 4;

export interface TreeRow {
  sandbox: Sandbox;
  parent: Sandbox | undefined;
  /** For each level of indentation, whether that level's line goes on below this row. */
  lines: boolean[];
  /** Whether the lines lead to its parent. In a long chain they stop short. */
  underParent: boolean;
  /** Whether its forks are drawn a level further in. */
  indentsForks: boolean;
  /** Its forks, theirs and so on, less those that a search leaves out. */
  descendants: number;
  collapsed: boolean;
  /** False for a row that is there only because a fork of it matches the search. */
  matches: boolean;
}

/** Lays out families, newest first, each with its forks below it in the order they were made. */
export function forkTree(all: Sandbox[], found: Sandbox[], collapsed: Set<string>): TreeRow[] {
  const byId = new Map<string | null, Sandbox>(all.map((sandbox) => [sandbox.id, sandbox]));
  const parentOf = ({ parent_id }: Sandbox) => byId.get(parent_id);
  const matching = new Set(found);
  const shown = new Set(found);
  // A set's loop also visits what is added during it, and so climbs to every ancestor.
  for (const sandbox of shown) shown.add(parentOf(sandbox) ?? sandbox);

  const roots: Sandbox[] = [];
  const forks = new Map<Sandbox, Sandbox[]>([...shown].map((sandbox) => [sandbox, []]));
  for (const sandbox of all.filter((each) => shown.has(each))) {
    const parent = parentOf(sandbox);
    if (parent) forks.get(parent)?.unshift(sandbox);
    else roots.push(sandbox);
  }

  const rows: TreeRow[] = [];
  /** Returns the size of the family. `visible` is false below a collapsed row. */
  function add(sandbox: Sandbox, depth: number, lines: boolean[], visible: boolean): number {
    const row: TreeRow = {
      sandbox,
      parent: parentOf(sandbox),
      lines,
      underParent: depth <= MAX_INDENT,
      indentsForks: depth < MAX_INDENT,
      descendants: 0,
      collapsed: collapsed.has(sandbox.id),
      matches: matching.has(sandbox),
    };
    if (visible) rows.push(row);
    const own = forks.get(sandbox) ?? [];
    for (const fork of own) {
      const more = fork !== own.at(-1);
      const next = row.indentsForks ? [...lines, more] : goingOn(lines, more);
      row.descendants += add(fork, depth + 1, next, visible && !row.collapsed);
    }
    if (!row.indentsForks) row.lines = goingOn(lines, own.length > 0 && !row.collapsed);
    return row.descendants + 1;
  }
  for (const root of roots) add(root, 0, [], true);
  return rows;
}

/** The same lines, with the innermost made to go on if there are `more` rows for it to reach. */
function goingOn(lines: boolean[], more: boolean): boolean[] {
  return more ? [...lines.slice(0, -1), true] : lines;
}
