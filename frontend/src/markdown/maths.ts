export interface Formula {
  /** As it was written, for where it turns out not to be maths, such as in a link's address. */
  written: string;
  tex: string;
  display: boolean;
}

/** Text up to the end of its paragraph, so that a stray delimiter spoils no more than that. */
const SPAN = String.raw`(?:(?!\n[ \t]*\n)[^])`;
/** The longest formula. Without a limit, delimiters that never close would take for ever. */
const MAX = 8000;
const TOKEN = new RegExp(
  [
    // Code comes first, so that a dollar sign in it opens nothing.
    String.raw`^[ \t>]*(?<fence>\x60{3,}(?!.*\x60)|~{3,})[^]*?(?:^[ \t>]*\k<fence>|(?![^]))`,
    String.raw`(?<!\x60)(?<ticks>\x60+)(?!\x60)${SPAN}{0,${MAX}}?[^\x60]\k<ticks>(?!\x60)`,
    String.raw`\$\$(?<dollars>${SPAN}{1,${MAX}}?)\$\$`,
    String.raw`(?<environment>\\begin\{(?<name>[a-zA-Z]+\*?)\}[^]{0,${MAX}}?\\end\{\k<name>\})`,
    // In the middle of a line, \[ is Markdown's way to write a bracket.
    String.raw`(?:\\\\\[|(?<=^[ \t>]*)\\\[)(?<brackets>${SPAN}{1,${MAX}}?)\\{1,2}\]`,
    String.raw`\\{1,2}\((?<parentheses>${SPAN}{1,${MAX}}?)\\{1,2}\)`,
    String.raw`\\[\\$\x60]`,
    // A price, when the next dollar sign plainly opens a formula.
    String.raw`\$(?=\d[^$]{0,${MAX}}\s\$[a-zA-Z\\])`,
    // A digit after the second dollar sign means that these are prices.
    String.raw`\$(?<dollar>(?:\\[^]|(?![$\\\x60])${SPAN}){1,${MAX}})\$(?!\d)`,
  ].join("|"),
  "gm",
);

/** Keeps formulas away from Markdown, which would take their `\`, `_`, `*` and `|` for its own. */
export class Formulas {
  /** The source, with a plain word in the place of each formula. */
  readonly masked: string;
  readonly #found: Formula[] = [];
  readonly #word = `maths${Math.random().toString(36).slice(2)}x`;
  readonly #mask = new RegExp(`${this.#word}(\\d+)x`, "g");

  constructor(source: string) {
    this.masked = source.replace(TOKEN, (written: string, ...rest: unknown[]) => {
      const groups = rest.at(-1) as Record<string, string | undefined>;
      const display = groups.dollars ?? groups.environment ?? groups.brackets;
      const tex = display ?? groups.parentheses ?? groups.dollar;
      if (tex === undefined) return written;
      const at = rest.at(-3) as number;
      const quoted = /^\s*>/.test(source.slice(source.lastIndexOf("\n", at) + 1, at));
      const unquoted = quoted ? tex.replace(/\n[ \t]*>+/g, "\n") : tex;
      this.#found.push({ written, tex: unquoted, display: display !== undefined });
      return `${this.#word}${this.#found.length - 1}x`;
    });
  }

  /** Cuts masked text into plain pieces and formulas. */
  split(text: string): (string | Formula)[] {
    const pieces = text.split(this.#mask);
    return pieces.map((piece, index) => (index % 2 ? (this.#found[Number(piece)] ?? "") : piece));
  }

  unmask(text: string): string {
    return text.replace(this.#mask, (_, index) => this.#found[Number(index)]?.written ?? "");
  }
}
