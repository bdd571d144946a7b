import { LSPPlugin } from "@codemirror/lsp-client";
import type { Text } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";

export function uriOf(path: string): string {
  return `file://${path.split("/").map(encodeURIComponent).join("/")}`;
}

/** Null for an address that names no file. */
export function pathOf(uri: string): string | null {
  try {
    const { protocol, pathname } = new URL(uri);
    return protocol === "file:" ? decodeURIComponent(pathname) : null;
  } catch {
    return null;
  }
}

/** A whole number from 0 up, whatever a server sent. */
export function natural(value: unknown): number {
  return Number.isSafeInteger(value) ? Math.max(0, Number(value)) : 0;
}

/** Where a range is in the text, or the nearest place that exists. */
export function spanOf(doc: Text, { start, end }: lsp.Range): { from: number; to: number } {
  const [from = 0, to = 0] = [start, end].map(({ line, character }) => {
    if (natural(line) >= doc.lines) return doc.length;
    const found = doc.line(natural(line) + 1);
    return Math.min(found.from + natural(character), found.to);
  });
  return { from, to: Math.max(from, to) };
}

/** The line and column as people count them. */
export function startOf({ start }: lsp.Range): { line: number; column: number } {
  return { line: natural(start.line) + 1, column: natural(start.character) + 1 };
}

/** Asks the view's server about the text at `at`, once it has heard of every edit. */
export async function askAt<Result>(
  view: EditorView,
  at: number,
  method: string,
  more: object = {},
): Promise<Result | null> {
  const plugin = LSPPlugin.get(view);
  if (!plugin) return null;
  plugin.client.sync();
  const params = { textDocument: { uri: plugin.uri }, position: plugin.toPosition(at), ...more };
  return plugin.client.request(`textDocument/${method}`, params);
}
