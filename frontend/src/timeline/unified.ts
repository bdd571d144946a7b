export interface DiffLine {
  kind: "same" | "added" | "removed" | "note";
  text: string;
  /** Its number in the checkpoint's version and in the present one, where it has one. */
  before?: number;
  after?: number;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/** Numbers the lines of one file's unified diff. */
export function parseUnified(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let next: { before: number; after: number } | undefined;
  for (const line of diff.split("\n")) {
    const hunk = HUNK.exec(line);
    const text = line.slice(1).replaceAll("\r", "␍");
    if (hunk) {
      const skipped = Number(hunk[1]) - (next?.before ?? 1);
      if (skipped > 0) lines.push({ kind: "note", text: `⋯ ${skipped} unchanged` });
      next = { before: Number(hunk[1]), after: Number(hunk[2]) };
    } else if (next) {
      if (line[0] === "+") lines.push({ kind: "added", text, after: next.after++ });
      else if (line[0] === "-") lines.push({ kind: "removed", text, before: next.before++ });
      else if (line[0] === "\\") lines.push({ kind: "note", text: text.trim() });
      else if (line) lines.push({ kind: "same", text, before: next.before++, after: next.after++ });
    }
  }
  return lines;
}
