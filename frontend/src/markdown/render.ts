import markdownIt from "markdown-it";
import { highlight } from "./highlight";
import { type Formula, Formulas } from "./maths";
import { sanitize } from "./sanitize";
import type { Macros } from "./typeset";

/** What a text's surroundings know: where its images are, and what maths was defined before it. */
export interface Surroundings {
  /** Gives a `data:` URL for an address that is not on the web, or null if there is no such image. */
  image?(address: string): Promise<string | null> | string | null;
  macros?: Macros;
}

const WEB = /^(https?:)?\/\//i;
const TASK = /^\[([ xX])\] /;
const parser = markdownIt({ html: true, linkify: true });
// Otherwise a file's name, such as setup.py, would be a link.
parser.linkify.set({ fuzzyLink: false });
// The sanitiser judges addresses.
parser.validateLink = () => true;

/** KaTeX is large, so it loads with the first formula. After that, maths is there at once. */
let typesetter: typeof import("./typeset") | undefined;

/** Untrusted Markdown as nodes that are safe in the page. Images and colours may follow later. */
export function renderMarkdown(source: string, surroundings: Surroundings): DocumentFragment {
  const formulas = new Formulas(source);
  const fragment = sanitize(parser.render(formulas.masked));
  for (const heading of fragment.querySelectorAll<HTMLElement>("h1, h2, h3, h4, h5, h6")) {
    heading.dataset.anchor ??= formulas.unmask(heading.textContent).trim().replace(/\s+/g, "-");
  }
  const maths = placeFormulas(fragment, formulas);
  void typesetAll(maths, surroundings.macros ?? {});
  for (const item of fragment.querySelectorAll("li")) markTask(item);
  for (const link of fragment.querySelectorAll("a[href]")) {
    link.setAttribute("target", "_blank");
    link.setAttribute("rel", "noopener noreferrer");
  }
  for (const image of fragment.querySelectorAll("img")) void loadImage(image, surroundings);
  for (const code of fragment.querySelectorAll("pre > code[class^=language-]")) {
    void highlight(code, code.className.slice("language-".length));
  }
  return fragment;
}

function placeFormulas(fragment: DocumentFragment, formulas: Formulas): Map<HTMLElement, Formula> {
  for (const element of fragment.querySelectorAll("[href], [data-source], [alt], [title]")) {
    for (const attribute of element.attributes) {
      // A style or class was vetted as it is now, and must stay so.
      if (!/^(href|data-source|alt|title)$/.test(attribute.name)) continue;
      // Every formula starts with $ or \, neither of which can be part of an address's scheme.
      const written = formulas.unmask(attribute.value);
      if (written !== attribute.value) attribute.value = written;
    }
  }
  const texts: Text[] = [];
  const walker = document.createTreeWalker(fragment, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) texts.push(walker.currentNode as Text);

  const placed = new Map<HTMLElement, Formula>();
  for (const text of texts) {
    const pieces = formulas.split(text.data);
    if (pieces.length === 1) continue;
    const inCode = text.parentElement?.closest("code, pre");
    const nodes = pieces.map((piece) => {
      if (typeof piece === "string") return piece;
      if (inCode) return piece.written;
      const element = document.createElement("span");
      element.className = piece.display ? "maths maths-display" : "maths";
      element.textContent = piece.written;
      placed.set(element, piece);
      return element;
    });
    text.replaceWith(...nodes);
  }
  return placed;
}

async function typesetAll(maths: Map<HTMLElement, Formula>, macros: Macros): Promise<void> {
  if (maths.size === 0) return;
  // Offline, the formulas stay as they were written.
  typesetter ??= await import("./typeset").catch(() => undefined);
  for (const [element, formula] of maths) typesetter?.typeset(element, formula, macros);
}

function markTask(item: HTMLElement): void {
  const text = (item.querySelector(":scope > p:first-child") ?? item).firstChild;
  const mark = text instanceof Text && TASK.exec(text.data);
  if (!mark) return;
  const box = document.createElement("input");
  Object.assign(box, { type: "checkbox", disabled: true, checked: mark[1] !== " " });
  box.ariaLabel = box.checked ? "Done" : "Not done";
  text.deleteData(0, mark[0].length);
  text.before(box);
  item.classList.add("task");
}

async function loadImage(image: HTMLImageElement, surroundings: Surroundings): Promise<void> {
  const address = image.dataset.source ?? "";
  image.referrerPolicy = "no-referrer";
  let url: string | null | undefined = address;
  // A text may not make the browser call the app with the reader's cookie.
  if (WEB.test(address)) url = URL.parse(address, location.href)?.host === location.host ? "" : url;
  else if (!address.startsWith("data:image/")) url = await surroundings.image?.(address);
  const showMissing = () => {
    const note = document.createElement("span");
    note.className = "missing-image";
    note.textContent = `Could not load ${image.alt || "an image"} (${address.slice(0, 80)})`;
    image.replaceWith(note);
  };
  if (!url) return showMissing();
  image.onerror = showMissing;
  image.src = url;
}
