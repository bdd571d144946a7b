import { LSPPlugin } from "@codemirror/lsp-client";
import { type EditorView, hoverTooltip } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";
import { highlight } from "../markdown/highlight";
import { sanitize } from "../markdown/sanitize";
import { askAt, spanOf } from "./positions";

const LONGEST = 20_000;

type Content = string | lsp.MarkupContent | { language: string; value: string };

/** Anyone who can write a docstring writes this. So it loads nothing, and links only outwards. */
export function sanitizeHTML(html: string): string {
  const holder = document.createElement("div");
  holder.append(sanitize(html));
  for (const image of holder.querySelectorAll("img")) image.replaceWith(image.alt);
  for (const styled of holder.querySelectorAll("[style]")) styled.removeAttribute("style");
  for (const link of holder.querySelectorAll("a")) {
    const isOutward = /^https?:$/.test(link.protocol) && link.host !== location.host;
    if (isOutward) Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
    else link.removeAttribute("href");
  }
  return holder.innerHTML;
}

/** Null if there is nothing to show. A bare string is of the kind `bare`. */
export function renderDocumentation(
  view: EditorView,
  contents: (Content | undefined)[],
  bare: lsp.MarkupKind,
): HTMLElement | null {
  const element = document.createElement("div");
  element.className = "cm-lsp-documentation";
  for (const content of contents) {
    const part = typeof content === "string" ? { kind: bare, value: content } : content;
    if (!part?.value) continue;
    const value = String(part.value).slice(0, LONGEST);
    const markup: lsp.MarkupContent =
      "language" in part
        ? { kind: "markdown", value: `~~~~${part.language}\n${value}\n~~~~` }
        : { kind: part.kind, value };
    element.insertAdjacentHTML("beforeend", LSPPlugin.get(view)?.docToHTML(markup) ?? "");
  }
  for (const code of element.querySelectorAll("pre > code[class^=language-]")) {
    for (const lineBreak of code.querySelectorAll("br")) lineBreak.replaceWith("\n");
    void highlight(code, code.className.slice("language-".length));
  }
  return element.textContent.trim() ? element : null;
}

export const hover = hoverTooltip(
  async (view, at) => {
    const answer = await askAt<lsp.Hover>(view, at, "hover").catch(() => null);
    const dom = answer && renderDocumentation(view, [answer.contents].flat(), "markdown");
    if (!dom) return null;
    const { from, to } = answer.range ? spanOf(view.state.doc, answer.range) : { from: at, to: at };
    return { pos: from, end: to, above: true, create: () => ({ dom }) };
  },
  { hideOnChange: true },
);
