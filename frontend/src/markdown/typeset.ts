import katex from "katex";
import "katex/dist/katex.min.css";
import type { Formula } from "./maths";

/** What `\newcommand` and `\def` have defined. Texts that share one see each other's commands. */
export type Macros = Record<string, string | object>;

const MAX_SIZE_EM = 40;

export function typeset(element: HTMLElement, formula: Formula, macros: Macros): void {
  try {
    katex.render(fromMathJax(formula.tex), element, {
      displayMode: formula.display,
      globalGroup: true,
      macros,
      maxSize: MAX_SIZE_EM,
      strict: "ignore",
    });
  } catch (error) {
    element.textContent = formula.written;
    element.classList.add("maths-error");
    element.title = error instanceof katex.ParseError ? error.rawMessage : String(error);
  }
}

/** Notebooks are written for MathJax, which takes a few things that KaTeX does not. */
function fromMathJax(tex: string): string {
  return tex
    .replace(/\\begin\{eqnarray\*?\}/g, "\\begin{darray}{rcl}")
    .replace(/\\end\{eqnarray\*?\}/g, "\\end{darray}")
    .replace(/\\(label|require)\{[^}]*\}/g, "")
    .replace(/\\mbox\b/g, "\\text")
    .replace(/\\(?:re)?newcommand\s*\{?(\\[a-zA-Z]+)\}?/g, "\\def$1{}\\renewcommand{$1}");
}
