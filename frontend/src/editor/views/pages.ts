import type { Bytes } from "./useBytes";

const ROW_BYTES = 16;
const NEWLINE = 10;
/** How far past its nominal edge a page of text looks for the end of a line. */
export const SLACK_BYTES = 2048;

export function hexRows({ start, length, bytes }: Bytes): [string, string, string][] {
  const page = bytes.subarray(0, length - SLACK_BYTES);
  const hex = (number: number, digits: number) => number.toString(16).padStart(digits, "0");
  const letter = (byte: number) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·");
  return Array.from({ length: Math.ceil(page.length / ROW_BYTES) }, (_, index) => {
    const row = [...page.subarray(index * ROW_BYTES, (index + 1) * ROW_BYTES)];
    const pairs = row.map((byte, column) => (column === 8 ? " " : "") + hex(byte, 2));
    return [hex(start + index * ROW_BYTES, 8), pairs.join(" "), row.map(letter).join("")];
  });
}

/** Neighbouring pages move their shared edge alike, so they repeat and miss nothing. */
export function pageText({ start, length, bytes }: Bytes): string {
  const edge = (at: number) => {
    if (start + at === 0) return 0;
    const newline = bytes.subarray(at, at + SLACK_BYTES).indexOf(NEWLINE);
    return newline < 0 ? charEdge(bytes, at) : at + newline + 1;
  };
  return new TextDecoder().decode(bytes.subarray(edge(0), edge(length - SLACK_BYTES)));
}

/** The first place from `at` on that is not inside a UTF-8 character. */
function charEdge(bytes: Uint8Array, at: number): number {
  let edge = at;
  while (edge < at + 3 && ((bytes[edge] ?? 0) & 0xc0) === 0x80) edge++;
  return edge;
}
