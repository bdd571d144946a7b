import { LanguageDescription } from "@codemirror/language";
import { languages as bundled } from "@codemirror/language-data";
import type { Text } from "@codemirror/state";

const MAKEFILE = LanguageDescription.of({
  name: "Makefile",
  alias: ["make"],
  filename: /^(GNUm|[Mm])akefile(\.\w+)?$|\.mk$/,
  load: async () => (await import("./makefile")).makefile,
});
const languages = [MAKEFILE, ...bundled];

/** Names that CodeMirror's own list lacks, or gives to a rarer language. */
const BY_NAME: [RegExp, string][] = [
  [/^\.(bashrc|bash_(profile|aliases|logout)|z?profile|zshrc|envrc|env(\..+)?)$|\.zsh$/, "shell"],
  [/^(Docker|Container)file(\..+)?$|\.dockerfile$/, "dockerfile"],
  [/\.(ipynb|jsonc|jsonl|webmanifest)$|^\.(babelrc|eslintrc|prettierrc)$/i, "json"],
  [/^(Pipfile|(Cargo|poetry|uv)\.lock)$/, "toml"],
  [/\.(cfg|service)$|^\.(editorconfig|gitconfig|gitmodules|gitignore|npmrc)$/, "properties"],
  [/\.pyi$/, "python"],
  [/\.(svelte|astro)$/, "html"],
];
const INTERPRETER =
  /^#!.*\b(python|node|deno|bun|bash|[zkd]a?sh|sh|ruby|perl|php|lua|make)[\d.]*\b/;
const RUNS: Record<string, string> = { deno: "ts", bun: "ts", ksh: "sh", dash: "sh" };
const NEEDS_TABS = /^(GNUm|[Mm])akefile$|\.(mk|go)$/;
const USUALLY_TWO_SPACES = /\.([cm]?[jt]sx?|json|html|s?css|ya?ml|md|rb|vue)$/;
const LINES_SAMPLED = 200;

/** Finds the language by the file's name, or else by its `#!` line. */
export function languageFor(name: string, text: Text): LanguageDescription | null {
  const known = BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
  if (known) return languageNamed(known);
  const byName = LanguageDescription.matchFilename(languages, name);
  const program = INTERPRETER.exec(text.line(1).text.slice(0, 200))?.[1];
  return byName ?? (program ? languageNamed(RUNS[program] ?? program) : null);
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
