import type { Format } from "./fileState";

/** Those on offer, by the names that Python's codecs give themselves. */
export const ENCODINGS: [label: string, encoding: string, bom?: true][] = [
  ["UTF-8", "utf-8"],
  ["UTF-8 with BOM", "utf-8", true],
  ["UTF-16 LE", "utf-16-le", true],
  ["UTF-16 BE", "utf-16-be", true],
  ["Windows 1252", "cp1252"],
  ["Windows 1250", "cp1250"],
  ["Windows 1251", "cp1251"],
  ["ISO 8859-1", "iso8859-1"],
  ["ISO 8859-15", "iso8859-15"],
  ["KOI8-R", "koi8-r"],
  ["Shift JIS", "cp932"],
  ["EUC-JP", "euc_jp"],
  ["GB 18030", "gb18030"],
  ["Big5", "big5"],
  ["EUC-KR", "euc_kr"],
];

export const LINE_ENDS: [label: string, lineEnd: Format["line_end"]][] = [
  ["LF", "\n"],
  ["CRLF", "\r\n"],
];

export function encodingLabel({ encoding, bom }: Format): string {
  const fitting = ENCODINGS.filter(([, name]) => name === encoding);
  const [label] = fitting.find(([, , hasBom = false]) => hasBom === bom) ?? fitting[0] ?? [];
  return label ?? encoding.toUpperCase();
}

export function indentLabel(indent: string): string {
  return indent === "\t" ? "Tabs" : `${indent.length} spaces`;
}
