// Reads code blocks as MkDocs, Sphinx and Markdown renderers write them.
import { isTranscript, type Language } from "./transcripts";

const NAMES: Record<Language, RegExp> = {
  python: /^(i?python3?|py3?|pycon|python-(console|repl))$/,
  bash: /^(bash|sh|shell|console|shell-?session)$/,
  javascript: /^(javascript|js|node)$/,
};
const PLAIN = /^(default|undefined)$/;
const WRAPPERS = '.highlight, .codehilite, div[class*="highlight-"], div[class*="language-"]';
const NOT_CODE = ".linenos, .lineno, .md-annotation, button, nav, textarea";

export interface Block {
  /** What holds its text. */
  code: HTMLElement;
  /** From `code` outwards, all that belongs to it. */
  layers: HTMLElement[];
  language: Language;
}

/** A piece of text, and the class that the site colours it by. */
export type Token = [text: string, className: string];

interface Choices {
  selector: string | null;
  /** Of blocks that name none. */
  language: string | null;
}

export function blockOf(pre: HTMLElement, { selector, language: usual }: Choices): Block | null {
  const code = pre.querySelector<HTMLElement>(":scope > code") ?? pre;
  if (code.closest(".no-run, .linenodiv, [contenteditable]")) return null;
  if (selector && !code.closest(selector)) return null;
  const layers = [code];
  let outer = code.parentElement;
  while (outer && (outer === pre || belongsToBlock(outer))) {
    layers.push(outer);
    outer = outer.parentElement;
  }
  const name = layers.flatMap(namesOn).find((each) => !PLAIN.test(each));
  const text = textOf(tokensOf(code));
  const wanted = name ?? (isTranscript(text, "python") ? "python" : usual) ?? "";
  const language = (Object.keys(NAMES) as Language[]).find((each) => NAMES[each].test(wanted));
  if (!language || !text.trim()) return null;
  // With no prompt in it, a console shows only what something printed.
  if (/console|session/.test(wanted) && !isTranscript(text, language)) return null;
  return { code, layers, language };
}

function belongsToBlock(outer: HTMLElement): boolean {
  if (outer.closest('table[class*="table"]:has(.linenodiv)')) return true;
  return outer.matches(WRAPPERS) && outer.querySelectorAll("pre:not(.linenodiv *)").length === 1;
}

function namesOn({ className, dataset }: HTMLElement): string[] {
  const classes = [...className.matchAll(/(?:^|\s)(?:language|lang|highlight)-(\S+)/g)];
  const names = [dataset.language, dataset.lang, ...classes.map(([, name]) => name)];
  return names.flatMap((name) => name?.toLowerCase() ?? []);
}

/** The code alone, without line numbers and the site's own buttons. */
export function tokensOf(parent: Element, className = ""): Token[] {
  return [...parent.childNodes].flatMap((node): Token[] => {
    if (node instanceof Text) return [[node.data, className]];
    if (!(node instanceof HTMLElement) || node.matches(NOT_CODE)) return [];
    if (node instanceof HTMLBRElement) return [["\n", ""]];
    // These mark whole lines.
    return tokensOf(node, node.matches(".hll, .line") ? className : node.className || className);
  });
}

export function textOf(tokens: Token[]): string {
  return tokens.map(([text]) => text).join("");
}
