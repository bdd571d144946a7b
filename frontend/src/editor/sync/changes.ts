import { diff } from "@codemirror/merge";
import { ChangeSet, Text } from "@codemirror/state";

/** Past these, a diff is coarser, and still right. */
const LIMITS = { scanLimit: 5000, timeout: 200 };

export interface Edit {
  from: number;
  to: number;
  insert: Text;
}

/** Only LF ends a line. A CR stays in the text, so that offsets are the same as the server's. */
export function textOf(content: string): Text {
  return Text.of(content.split("\n"));
}

export function editsBetween(before: Text, after: Text): Edit[] {
  return diff(before.toString(), after.toString(), LIMITS).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: after.slice(fromB, toB),
  }));
}

export function changesBetween(before: Text, after: Text): ChangeSet {
  return ChangeSet.of(editsBetween(before, after), before.length);
}

/** Tells versions of a text apart without keeping them (length and FNV-1a). */
export function fingerprint(text: Text): string {
  const content = text.toString();
  let hash = 0x811c9dc5;
  for (let index = 0; index < content.length; index++) {
    hash = Math.imul(hash ^ content.charCodeAt(index), 0x01000193);
  }
  return `${content.length}:${hash >>> 0}`;
}
