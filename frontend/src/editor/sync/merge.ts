import { ChangeSet, type Text } from "@codemirror/state";
import { changesBetween, type Edit, editsBetween } from "./changes";

const PATIENCE_MS = 2000;
/** Two people can type a shorter run of the same characters by chance. */
const TELLING_LENGTH = 4;

/**
 * A three-way merge whose base is one of `bases`: the text with none of my unconfirmed edits, with
 * the first, with the first two, and so on. Returns the changes that bring the rest of my edits
 * into `theirs`, or null if a person has to choose.
 */
export function merge(bases: Text[], mine: Text, theirs: Text): ChangeSet | null {
  if (mine.eq(theirs)) return ChangeSet.empty(theirs.length);
  if (bases.some((base) => base.eq(theirs))) return changesBetween(theirs, mine);
  const nearest = nearestBase(bases, theirs);
  if (!nearest) return null;
  const { base, edits } = nearest;
  const landed = changesBetween(bases[0] ?? base, base);
  if (mayBeChance(landed, edits, base === bases.at(-1))) return null;
  const own = editsBetween(base, mine).filter((edit) => !edits.some((it) => isSame(edit, it)));
  if (own.some((edit) => edits.some((it) => clash(edit, it)))) return null;
  return ChangeSet.of(own, base.length).map(ChangeSet.of(edits, base.length));
}

function nearestBase(bases: Text[], theirs: Text): { base: Text; edits: Edit[] } | null {
  const deadline = performance.now() + PATIENCE_MS;
  let nearest: { base: Text; edits: Edit[]; distance: number } | null = null;
  for (const base of bases) {
    if (performance.now() > deadline) return null;
    const edits = editsBetween(base, theirs);
    const distance = edits.reduce((sum, it) => sum + it.to - it.from + it.insert.length, 0);
    if (!nearest || distance < nearest.distance) nearest = { base, edits, distance };
  }
  return nearest;
}

/** Whether what looks like my edits having `landed` could as well be part of somebody else's. */
function mayBeChance(landed: ChangeSet, edits: Edit[], isAll: boolean): boolean {
  let doubtful = false;
  landed.iterChangedRanges((_fromBefore, _toBefore, from, to) => {
    const isTelling = isAll && to - from >= TELLING_LENGTH;
    doubtful ||= edits.some((it) => it.to >= from && (isTelling ? it.from < to : it.from <= to));
  });
  return doubtful;
}

function isSame(one: Edit, other: Edit): boolean {
  return one.from === other.from && one.to === other.to && one.insert.eq(other.insert);
}

function clash(one: Edit, other: Edit): boolean {
  if (one.from < other.to && other.from < one.to) return true;
  if (one.from > other.to || other.from > one.to) return false;
  // Side by side, both are kept, unless one looks like a longer copy of the other.
  const [short = "", long = ""] = [one, other]
    .map(({ insert }) => insert.toString())
    .sort((a, b) => a.length - b.length);
  return short.length >= TELLING_LENGTH && long.includes(short);
}
