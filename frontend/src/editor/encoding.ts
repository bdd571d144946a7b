import { Text } from "@codemirror/state";

const BOM = "\uFEFF";

/** The parts of a text file that the editor hides and must write back as it found them. */
export interface TextFormat {
  bom: boolean;
  lineEnd: "\n" | "\r\n";
}

export interface TextFile {
  text: Text;
  format: TextFormat;
}

/** Decodes a file so that `encode` gives the same bytes back, or says why it cannot. */
export function decode(bytes: Uint8Array): TextFile | "binary" | "not_utf8" {
  if (hasUtf16Bom(bytes)) return "not_utf8";
  if (bytes.includes(0)) return "binary";
  let content: string;
  try {
    content = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return "not_utf8";
  }
  const bom = content.startsWith(BOM);
  // A file with mixed line ends counts as LF. Its CRs stay in the text, visible and untouched.
  const lineEnd = content.includes("\r\n") && !/(?<!\r)\n/.test(content) ? "\r\n" : "\n";
  const text = Text.of(content.slice(bom ? 1 : 0).split(lineEnd));
  return { text, format: { bom, lineEnd } };
}

export function encode({ text, format }: TextFile): Uint8Array<ArrayBuffer> {
  const content = text.sliceString(0, text.length, format.lineEnd);
  return new TextEncoder().encode(format.bom ? BOM + content : content);
}

/** Tells versions of a text apart without keeping them (length and FNV-1a). */
export function fingerprint(text: Text): string {
  const content = text.toString();
  let hash = 0x811c9dc5;
  for (let index = 0; index < content.length; index++) {
    hash = Math.imul(hash ^ content.charCodeAt(index), 0x01000193);
  }
  return `${content.length}:${hash >>> 0}`;
}

function hasUtf16Bom([first, second]: Uint8Array): boolean {
  return (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff);
}
