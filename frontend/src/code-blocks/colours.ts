// With no highlighter at hand, edited code is coloured after the code that the page already has.
import { type Block, type Token, textOf, tokensOf } from "./markup";

const REST = /"(?:\\.|[^"])*"?|'(?:\\.|[^'])*'?|>>>|\.\.\.|\d[\w.]*|\w+|./u.source;
/** Pygments' class for the output in a transcript. */
const PRINTED = "go";

/** Strings, comments and numbers each have one colour. Any other word has its own. */
function kindOf(word: string): string {
  if (/^["']/.test(word)) return '"';
  if (/^(#|\/\/)/.test(word)) return "#";
  return /^\d/.test(word) ? "0" : word;
}

function linesOf(code: Element): Token[][] {
  const lines: Token[][] = [[]];
  for (const [text, className] of tokensOf(code)) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index) lines.push([]);
      lines.at(-1)?.push([part, className]);
    }
  }
  return lines;
}

export function colourer({ code, language }: Block): (line: string) => Token[] {
  const words = new RegExp(`${language === "javascript" ? "//" : "#"}.*|${REST}`, "gsu");
  const learnt = new Map<string, string>();
  for (const line of [...document.querySelectorAll(`[data-forkyard=${language}]`)].flatMap(
    linesOf,
  )) {
    for (const [text, className] of line) {
      const kinds = new Set(text.trim().match(words)?.map(kindOf));
      const [kind = ""] = kinds;
      if (kinds.size === 1 && className !== PRINTED && !learnt.has(kind))
        learnt.set(kind, className);
    }
  }
  const unchanged = new Map(linesOf(code).map((line) => [textOf(line), line]));
  return (line) =>
    unchanged.get(line) ??
    (line.match(words) ?? []).map((word) => [word, learnt.get(kindOf(word)) ?? ""]);
}
