import { Text } from "@codemirror/state";
import { highlightCode } from "@lezer/highlight";
import { StyleModule } from "style-mod";
import type { Schemas } from "../../api/client";
import { languageFor } from "../../editor/languages";
import { highlighting } from "../../editor/theme";
import { type DiffLine, parseUnified } from "../../timeline/unified";

const MOST_COLOURED = 100_000;
/** How the server starts each cell in a notebook's text. */
const CELL = /^# Cell \((\w+)\)$/;

interface Token {
  text: string;
  className?: string;
}

export interface Row {
  key: string;
  /** A `cell` is the heading of a notebook's cell. */
  kind: "same" | "added" | "removed" | "cell";
  tokens: Token[];
  /** Its number in the submission. */
  after?: number;
  /** The number to show, which in a notebook starts again with each cell. */
  number?: number;
  /** The number of the notebook's cell that it is in. */
  cell?: number;
  /** Unchanged and far from any change, so folded away at first. */
  isFar: boolean;
}

/** Every line of the submitted file, with the handout's removed lines in their places. */
export async function rowsOf(file: Schemas["SubmittedFile"]): Promise<Row[]> {
  const isNotebook = file.path.toLowerCase().endsWith(".ipynb");
  const [before, after] = await Promise.all(
    [file.before, file.after].map((text) => coloured(file.path, text ?? "", isNotebook)),
  );
  const rows: Row[] = [];
  let cell: number | undefined;
  let headingAt = 0;

  function add(line: Omit<DiffLine, "text">, isFar: boolean) {
    const tokens = (line.after ? after?.[line.after - 1] : before?.[(line.before ?? 0) - 1]) ?? [];
    const heading = isNotebook && CELL.exec(tokens.map(({ text }) => text).join(""));
    const key = `${line.before}:${line.after}`;
    if (line.kind === "note") return;
    if (!heading) {
      const number = line.after && line.after - headingAt;
      rows.push({ key, kind: line.kind, tokens, after: line.after, number, cell, isFar });
    } else if (line.after) {
      cell = (cell ?? 0) + 1;
      headingAt = line.after;
      const text = `Cell ${cell} · ${heading[1]}`;
      rows.push({ key, kind: "cell", tokens: [{ text }], cell, isFar });
    }
  }

  let next = 1;
  function addUnchangedUpTo(end: number) {
    for (; next < end; next++) add({ kind: "same", after: next }, true);
  }
  for (const line of parseUnified(file.diff ?? "")) {
    if (line.after) addUnchangedUpTo(line.after);
    add(line, false);
    if (line.after) next = line.after + 1;
  }
  addUnchangedUpTo((after?.length ?? 0) + 1);
  return rows;
}

/** Each line's tokens, in the editor's colours. Of a notebook, only code cells get any. */
async function coloured(path: string, text: string, isNotebook: boolean): Promise<Token[][]> {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const plain = lines.map((line) => (line ? [{ text: line }] : []));
  if (lines.length === 0 || text.length > MOST_COLOURED) return plain;
  const name = isNotebook ? "cells.py" : path.slice(path.lastIndexOf("/") + 1);
  const support = await languageFor(name, Text.of(lines))
    ?.load()
    .catch(() => null);
  if (!support) return plain;
  if (highlighting.module) StyleModule.mount(document, highlighting.module);

  let isCode = true;
  const codeLines = lines.map((line) => {
    const heading = isNotebook && CELL.exec(line);
    if (heading) isCode = heading[1] === "code";
    return isCode && !heading ? line : "";
  });
  const code = codeLines.join("\n");
  const tokens: Token[][] = [[]];
  highlightCode(
    code,
    support.language.parser.parse(code),
    highlighting,
    (text, className) => tokens.at(-1)?.push({ text, className }),
    () => tokens.push([]),
  );
  return plain.map((line, index) => (codeLines[index] && tokens[index]) || line);
}
