// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are escape sequences.
export const STYLE = /\x1b\[[\d;]*m/g;
/** Titles, links, cursor moves and the like, which mean nothing outside a terminal. */
export const OTHER_ESCAPES =
  /\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)?|\x1b\[[\d;?]*[A-Za-ln-z]|\x1b[()]\w|\x07/g;

export function withoutEscapes(text: string): string {
  return text.replace(OTHER_ESCAPES, "").replace(STYLE, "");
}
