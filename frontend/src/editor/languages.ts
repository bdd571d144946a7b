import { LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import type { Text } from "@codemirror/state";

const SHELL_DOT_FILES = /^\.(bashrc|bash_(profile|aliases|logout)|profile|zshrc|env(\..+)?)$/;
const INTERPRETER = /^#!.*\b(python|node|bash|sh|ruby|perl)[\d.]*\b/;
const NEEDS_TABS = /^(GNUm|[Mm])akefile$|\.(mk|go)$/;
const USUALLY_TWO_SPACES = /\.([cm]?[jt]sx?|json|html|s?css|ya?ml|md|rb|vue)$/;
const LINES_SAMPLED = 200;

/** Finds the language by the file's name, or else by its `#!` line. */
export function languageFor(name: string, text: Text): LanguageDescription | null {
  const byName = LanguageDescription.matchFilename(languages, name.replace(/\.ipynb$/i, ".json"));
  const alias = SHELL_DOT_FILES.test(name) ? "bash" : INTERPRETER.exec(text.line(1).text)?.[1];
  return byName ?? (alias ? LanguageDescription.matchLanguageName(languages, alias) : null);
}

/** Finds a language by what a code fence or a kernel calls it. */
export function languageNamed(name: string): LanguageDescription | null {
  const bare = name.toLowerCase().replace(/^i?python\d?$/, "python");
  const byName = LanguageDescription.matchLanguageName(languages, bare, false);
  return byName ?? LanguageDescription.matchFilename(languages, `code.${bare}`);
}

/** One level of indentation: what the file already uses, or else what its kind usually does. */
export function detectIndent(name: string, text: Text): string {
  if (NEEDS_TABS.test(name)) return "\t";
  for (const line of text.iterLines(1, Math.min(text.lines, LINES_SAMPLED) + 1)) {
    const indent = /^(\t| {2}| {4})[^\s*]/.exec(line)?.[1];
    if (indent) return indent;
  }
  return USUALLY_TWO_SPACES.test(name) ? "  " : "    ";
}
