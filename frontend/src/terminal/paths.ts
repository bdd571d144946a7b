import type { ILink, ILinkProvider, Terminal } from "@xterm/xterm";
import type { Position } from "../editor/document";
import { hasModifier, MODIFIER } from "../workbench/keys";

interface Mention {
  start: number;
  end: number;
  path: string;
  position?: Position;
}

export interface PathOpener {
  /** The absolute paths of those that are files. */
  resolve(paths: string[]): Promise<(string | undefined)[]>;
  open(path: string, position?: Position): void;
}

const TRACEBACK = /File "([^"]+)", line (\d+)/gu;
/** `a.py`, `a.py:3`, `a.py:3:7`, and `a.ts(3,7)` as tsc writes it. */
const PLAIN = /([\p{L}\p{N}_.~@+/-]*[\p{L}\p{N}_])(?::(\d+)(?::(\d+))?|\((\d+), ?(\d+)\))?/gu;
const URL_TEXT = /\b(?!file:)\w+:\/\/\S+/g;
const MOST_PER_LINE = 12;
const MOST_WRAPS = 8;

function mentionsIn(line: string): Mention[] {
  const blank = (text: string) => " ".repeat(text.length);
  const rest = line.replace(TRACEBACK, blank).replace(URL_TEXT, blank);
  return [...line.matchAll(TRACEBACK), ...rest.matchAll(PLAIN)]
    .filter(([, path = "", row]) => row || /[./]|^[A-Z]\w+file$/.test(path))
    .slice(0, MOST_PER_LINE)
    .map(({ 0: text, 1: path = "", 2: row, 3: column, 4: row2, 5: column2, index }) => ({
      start: index,
      end: index + text.length,
      path,
      position:
        (row ?? row2)
          ? { line: Number(row ?? row2), column: Number(column ?? column2 ?? 1) }
          : undefined,
    }));
}

/** The whole line that row `y` is part of, and the cell of each of its code units. */
function lineAt({ buffer: { active }, cols }: Terminal, y: number) {
  let first = y;
  while (first > Math.max(0, y - MOST_WRAPS) && active.getLine(first)?.isWrapped) first--;
  let text = "";
  const cells: { x: number; y: number }[] = [];
  for (let row = first; row <= y + MOST_WRAPS; row++) {
    const line = active.getLine(row);
    if (!line || (row > first && !line.isWrapped)) break;
    for (let x = 0; x < cols; x++) {
      const cell = line.getCell(x);
      text += cell?.getWidth() ? cell.getChars() || " " : "";
      while (cells.length < text.length) cells.push({ x: x + 1, y: row + 1 });
    }
  }
  return { text, cells };
}

/** Makes links of the names of files that exist. */
export function pathLinks(xterm: Terminal, opener: PathOpener): ILinkProvider {
  async function linksAt(y: number): Promise<ILink[]> {
    const { text, cells } = lineAt(xterm, y - 1);
    const mentions = mentionsIn(text);
    if (mentions.length === 0) return [];
    const files = await opener.resolve(mentions.map(({ path }) => path));
    return mentions.flatMap(({ start, end, position }, index) => {
      const [file, from, to] = [files[index], cells[start], cells[end - 1]];
      if (!file || !from || !to) return [];
      return {
        range: { start: from, end: to },
        text: text.slice(start, end),
        activate: (event) => hasModifier(event) && opener.open(file, position),
        hover: () => xterm.element?.setAttribute("title", `${MODIFIER}+click to open ${file}`),
        leave: () => xterm.element?.removeAttribute("title"),
      } satisfies ILink;
    });
  }
  return { provideLinks: (y, done) => void linksAt(y).then(done, () => done(undefined)) };
}
