import { element } from "./dom";
import type { Printed } from "./sandbox";

const MOST_CHARACTERS = 100_000;
const MOST_PIECES = 1_000;
const IMAGE_WEIGHT = MOST_CHARACTERS / 20;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's escapes.
const ESCAPES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g;

interface Piece {
  stream: string;
  text: string;
  image?: HTMLImageElement;
}

const weightOf = ({ text, image }: Piece) => (image ? IMAGE_WEIGHT : text.length);

/** The end of what a block has printed. */
export class Output {
  // Not a `pre`, which the site's scripts might take for code.
  readonly view = element("div", {
    className: "output",
    role: "group",
    ariaLabel: "Output",
    tabIndex: 0,
    hidden: true,
  });
  #pieces: Piece[] = [];
  #weight = 0;
  #isCut = false;
  #isDue = false;

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  clear(): void {
    [this.#pieces, this.#weight, this.#isCut] = [[], 0, false];
    this.#drawSoon();
  }

  add({ stream, text = "", image }: Printed): void {
    const last = this.#pieces.at(-1);
    const piece: Piece = { stream, text: text.replace(ESCAPES, "") };
    // Any other address would be a request made in the site's name.
    if (image?.startsWith("data:image/png;base64,")) {
      piece.image = element("img", {
        src: image,
        alt: text.trim() || "A picture that the code made",
      });
    } else if (stream === "display" && !text.endsWith("\n")) piece.text += "\n";
    if (last?.stream === stream && !last.image && !piece.image) last.text += piece.text;
    else this.#pieces.push(piece);
    this.#weight += weightOf(piece);
    this.#cut();
    this.#drawSoon();
  }

  #cut(): void {
    for (let first = this.#pieces[0]; first; first = this.#pieces[0]) {
      const excess = this.#weight - MOST_CHARACTERS;
      if (excess <= 0 && this.#pieces.length <= MOST_PIECES) return;
      this.#isCut = true;
      const isPartly = !first.image && excess > 0 && excess < first.text.length;
      this.#weight -= isPartly ? excess : weightOf(first);
      if (isPartly) first.text = first.text.slice(excess);
      else this.#pieces.shift();
    }
  }

  #drawSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const { view } = this;
      const wasAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 8;
      const note = this.#isCut ? [element("i", {}, "Earlier output is left out.\n")] : [];
      const nodes = this.#pieces.map(
        ({ stream, text, image }) =>
          image ?? element("span", { className: stream }, overwritten(text)),
      );
      view.replaceChildren(...note, ...nodes);
      view.hidden = this.isEmpty;
      if (wasAtEnd) view.scrollTop = view.scrollHeight;
    });
  }
}

/** Progress bars go back to the start of their line. */
function overwritten(text: string): string {
  const lines = text.split("\n").map((line) => line.split("\r").filter(Boolean).at(-1) ?? "");
  return lines.join("\n");
}
