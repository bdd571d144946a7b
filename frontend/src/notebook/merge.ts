import { diff } from "@codemirror/merge";
import { ChangeSet } from "@codemirror/state";

const DIFF_LIMITS = { scanLimit: 5000, timeout: 100 };

function changesBetween(before: string, after: string): ChangeSet {
  const changes = diff(before, after, DIFF_LIMITS).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: after.slice(fromB, toB),
  }));
  return ChangeSet.of(changes, before.length, "\n");
}

/** What to do to `mine` so that it also has what `theirs` did to `base`. No insertion is lost. */
export function mergeChanges(base: string, mine: string, theirs: string): ChangeSet {
  if (mine === theirs) return ChangeSet.empty(mine.length);
  return changesBetween(base, theirs).map(changesBetween(base, mine));
}

/** How many characters were added or removed. */
export function distance(before: string, after: string): number {
  return diff(before, after, DIFF_LIMITS).reduce(
    (sum, { fromA, toA, fromB, toB }) => sum + toA - fromA + toB - fromB,
    0,
  );
}
