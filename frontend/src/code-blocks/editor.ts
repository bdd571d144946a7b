// A clear textarea lies over the site's own text. So the browser gives undo, input methods and
// phone keyboards, and the site gives the font and the colours.
import { colourer } from "./colours";
import { element } from "./dom";
import type { Block, Token } from "./markup";

// Set on the elements, which a content security policy allows and no rule of the site outweighs.
const SHEET = "display:block;position:relative;width:max-content;min-width:100%;white-space:pre";
const AREA =
  "all:unset;position:absolute;inset:0;width:100%;height:100%;overflow:hidden;white-space:pre;" +
  "cursor:text;-webkit-text-fill-color:transparent";
const MARK = "2px solid color-mix(in srgb, currentColor 30%, #4a62e0)";

export interface Editor {
  area: HTMLTextAreaElement;
  /** Puts back what the site had. */
  close(): void;
}

export function openEditor(block: Block, text: string, onRun: () => void): Editor {
  const { code, layers } = block;
  const colour = colourer(block);
  const gutter = layers.at(-1)?.querySelector(".linenodiv pre");
  const firstNumber = Number.parseInt(gutter?.textContent ?? "", 10) || 1;
  const box = code.closest("pre") ?? code;
  const restorers = [code, box, gutter].map(keep);
  const shown = element("span", { ariaHidden: "true" });
  const area = element("textarea", {
    value: text,
    wrap: "off",
    spellcheck: false,
    autocapitalize: "off",
    ariaLabel: "Code. Control+Enter runs it. To leave, press Escape and then Tab.",
  });
  area.setAttribute("autocorrect", "off");
  area.style.cssText = AREA;
  const sheet = element("span", {}, shown, area);
  sheet.style.cssText = SHEET;

  function draw() {
    const lines = area.value.split("\n");
    // The space is room for the caret.
    shown.replaceChildren(...lines.flatMap((line) => [...colour(line).map(span), " \n"]));
    gutter?.replaceChildren(
      ...lines.flatMap((_, index) => [span([`${firstNumber + index}`, "normal"]), "\n"]),
    );
    area.scrollTo(0, 0);
  }

  area.oninput = draw;
  area.addEventListener("focus", () => Object.assign(box.style, { outline: MARK }));
  area.addEventListener("blur", () => Object.assign(box.style, { outline: "" }));
  handleKeys(area, block.language === "python" ? "    " : "  ", onRun);
  Object.assign(box.style, { overflowX: "auto", outlineOffset: "-2px" });
  if (code !== box) code.style.display = "block";
  code.replaceChildren(sheet);
  draw();
  return {
    area,
    close() {
      for (const restore of restorers) restore();
    },
  };
}

function span([text, className]: Token): HTMLElement {
  return element("span", { className }, text);
}

function keep(node: Element | null | undefined): () => void {
  if (!(node instanceof HTMLElement)) return () => {};
  const [children, style] = [[...node.childNodes], node.style.cssText];
  return () => {
    node.replaceChildren(...children);
    node.style.cssText = style;
  };
}

function handleKeys(area: HTMLTextAreaElement, unit: string, onRun: () => void): void {
  // Somebody who is only tabbing through the page is not held.
  let takesTab = true;
  for (const type of ["blur", "pointerdown", "input"]) {
    area.addEventListener(type, () => {
      takesTab = type !== "blur";
    });
  }
  // Unlike setting the value, this can be undone.
  const insert = (text: string) =>
    document.execCommand(text ? "insertText" : "delete", false, text);

  area.onkeydown = (event) => {
    // Sites have one-key shortcuts, such as / to search and n for the next page.
    event.stopPropagation();
    const { key, shiftKey, ctrlKey, metaKey, altKey, isComposing } = event;
    const { value, selectionStart: from, selectionEnd: to } = area;
    const lineStart = value.slice(0, from).lastIndexOf("\n") + 1;
    if (key === "Escape") takesTab = false;
    if (isComposing || altKey) return;
    if (key === "Enter" && (ctrlKey || metaKey)) onRun();
    else if (key === "Enter") insert(`\n${indentAfter(value.slice(lineStart, from), unit)}`);
    else if (key !== "Tab" || !takesTab || ctrlKey) return;
    else if (from === to && !shiftKey) insert(unit);
    else {
      const end = `${value}\n`.indexOf("\n", Math.max(from, to - 1));
      const before = value.slice(lineStart, end);
      const after = shiftKey
        ? before.replace(new RegExp(`^( {1,${unit.length}}|\t)`, "gm"), "")
        : before.replace(/^(?=.)/gm, unit);
      if (after !== before) {
        area.setSelectionRange(lineStart, end);
        insert(after);
        const caret = Math.max(lineStart, from + after.length - before.length);
        if (from === to) area.setSelectionRange(caret, caret);
        else area.setSelectionRange(lineStart, lineStart + after.length);
      }
    }
    event.preventDefault();
  };
}

/** How the line after `line` begins, with a transcript's prompt. */
function indentAfter(line: string, unit: string): string {
  const [, prompt = "", indent = ""] = /^(>>> |\.\.\. |\$ )?([ \t]*)/.exec(line) ?? [];
  const deeper = /[:{[(]$/.test(line) ? unit : "";
  if (prompt.length < 4) return prompt + indent + deeper;
  const goesOn = deeper || (indent && line.slice(4).trim());
  return goesOn ? `... ${indent}${deeper}` : ">>> ";
}
