// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are escape sequences.
import Anser from "anser";
import { colourOf, styleOf } from "./colours";
import { OTHER_ESCAPES, STYLE } from "./escapes";

const BLOCK_LENGTH = 8192;
const MAX_CARRIED = 16;
const RESET = /^\x1b\[0*(;|m)/;

/** Text with ANSI colours, as nodes. */
export function ansiNodes(text: string): DocumentFragment {
  const nodes = new DocumentFragment();
  const visible = overwrite(text.replace(OTHER_ESCAPES, ""));
  for (const run of Anser.ansiToJson(visible, { use_classes: true, remove_empty: true })) {
    const colour = colourOf(run.fg, run.fg_truecolor);
    const background = colourOf(run.bg, run.bg_truecolor);
    if (colour === null && background === null && !run.decorations?.length) {
      nodes.append(run.content);
      continue;
    }
    const span = document.createElement("span");
    span.textContent = run.content;
    span.className = run.decorations.map((name) => `ansi-${name}`).join(" ");
    Object.assign(span.style, styleOf(colour, background));
    nodes.append(span);
  }
  return nodes;
}

/** A carriage return goes back to the start of the line, and what follows writes over it. */
function overwrite(text: string): string {
  if (!text.includes("\r")) return text;
  const settle = (line: string) =>
    line.split("\r").reduce((under, over) => {
      // Escapes take no room, so where there are some, columns cannot be counted.
      if (over.includes("\x1b") && over.replace(STYLE, "")) return over;
      return over.includes("\x1b") ? under + over : over + under.slice(over.length);
    });
  return text.split("\n").map(settle).join("\n");
}

/**
 * Cuts text into blocks of whole lines, each starting with the styles that are in force there.
 * Text that grows changes only its last block.
 */
export function blocksOf(text: string): string[] {
  const blocks: string[] = [];
  let carried: string[] = [];
  for (let start = 0; start < text.length; ) {
    const block = text.slice(start, endOfBlock(text, start));
    blocks.push(carried.join("") + block);
    start += block.length;
    if (!block.includes("\x1b")) continue;
    const styles = [...carried, ...(block.match(STYLE) ?? [])].slice(-MAX_CARRIED);
    carried = styles.slice(
      Math.max(
        0,
        styles.findLastIndex((style) => RESET.test(style)),
      ),
    );
  }
  return blocks;
}

function endOfBlock(text: string, start: number): number {
  const from = start + BLOCK_LENGTH;
  const newline = text.slice(from, from + BLOCK_LENGTH).indexOf("\n");
  if (newline >= 0) return from + newline + 1;
  const end = from + BLOCK_LENGTH;
  const splitsCharacter = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return end + Number(splitsCharacter);
}
