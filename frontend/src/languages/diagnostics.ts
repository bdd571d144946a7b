import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type * as lsp from "vscode-languageserver-protocol";
import type { Client } from "./client";
import { languages, type Problem } from "./languages";
import { pathOf, spanOf, startOf } from "./positions";
import type { OpenFile } from "./workspace";

const PAUSE_MS = 300;
const MOST_IN_A_FILE = 500;
const MOST_FILES = 200;
const LONGEST = 1500;
const SEVERITIES = [undefined, "error", "warning", "info", "hint"] as const;
const UNNECESSARY = 1;

/** Keeps the editors' underlines and the list of problems as the server has them. */
export class Diagnostics {
  readonly #reported = new Set<string>();
  readonly #ignored = new Set<string>();
  #timer: number | undefined;
  #round = 0;
  #isClosed = false;

  constructor(private readonly client: Client) {}

  /** For a library's file, whose problems are not the user's. */
  ignore(path: string): void {
    this.#ignored.add(path);
  }

  /** Asks about every open file after a pause, since an edit in one can break another. */
  refresh(): void {
    clearTimeout(this.#timer);
    const round = ++this.#round;
    if (!this.#isClosed) this.#timer = window.setTimeout(() => this.#pull(round), PAUSE_MS);
  }

  /** Takes what a server says unasked. */
  publish({ uri, version, diagnostics }: lsp.PublishDiagnosticsParams): true {
    const file = this.client.workspace.getFile(uri);
    const path = pathOf(uri);
    if (!file) path && this.#list(path, readable(diagnostics));
    else if ((version ?? file.version) === file.version) this.#show(file, diagnostics);
    return true;
  }

  close(): void {
    clearTimeout(this.#timer);
    for (const file of this.client.workspace.files) this.#underline(file, []);
    for (const path of this.#reported) languages.setProblems(path, []);
    this.#isClosed = true;
  }

  async #pull(round: number): Promise<void> {
    const { client } = this;
    client.sync();
    if (!client.serverCapabilities?.diagnosticProvider) return;
    const isFocused = (file: OpenFile) => Number(file.views.some((view) => view.hasFocus));
    for (const file of [...client.workspace.files].sort((a, b) => isFocused(b) - isFocused(a))) {
      if (this.#ignored.has(file.path)) continue;
      const report = await client
        .request<lsp.DocumentDiagnosticParams, lsp.FullDocumentDiagnosticReport | null>(
          "textDocument/diagnostic",
          { textDocument: { uri: file.uri } },
        )
        // Whatever change cancelled it brings another round.
        .catch(() => null);
      if (round !== this.#round) return;
      if (report) this.#show(file, report.items);
    }
  }

  #show(file: OpenFile, items: lsp.Diagnostic[]): void {
    if (this.#isClosed || this.#ignored.has(file.path)) return;
    // If the text has moved on, a newer answer is coming.
    if (file.getView()?.state.doc !== file.doc) return;
    const found = readable(items);
    this.#underline(file, found);
    this.#list(file.path, found);
  }

  #underline(file: OpenFile, found: Finding[]): void {
    for (const view of file.views) {
      const marks = found.map(({ range, ...mark }) => ({
        ...mark,
        ...spanOf(view.state.doc, range),
      }));
      view.dispatch(setDiagnostics(view.state, marks));
    }
  }

  #list(path: string, found: Finding[]): void {
    const problems = found.flatMap(({ severity, message, range }): Problem[] =>
      severity === "hint" ? [] : [{ path, severity, text: message, ...startOf(range) }],
    );
    if (problems.length === 0) this.#reported.delete(path);
    else if (this.#reported.size < MOST_FILES) this.#reported.add(path);
    if (problems.length > 0 && !this.#reported.has(path)) return;
    problems.sort((a, b) => a.line - b.line || a.column - b.column);
    languages.setProblems(path, problems);
  }
}

type Finding = Omit<Diagnostic, "from" | "to"> & { range: lsp.Range };

function readable(items: lsp.Diagnostic[]): Finding[] {
  const placed = Array.isArray(items) ? items.filter((i) => i?.range?.start && i.range.end) : [];
  return placed
    .slice(0, MOST_IN_A_FILE)
    .map(({ range, severity, message, source, code, tags }) => ({
      range,
      severity: SEVERITIES[Number(severity)] ?? "error",
      // ty goes on to list every folder that it searched, and the like.
      message: (String(message).split("\n\ninfo: ")[0] ?? "").slice(0, LONGEST),
      source: [source, code].filter(Boolean).join(" ").slice(0, 100),
      markClass: tags?.[0] === UNNECESSARY ? "cm-unnecessary" : undefined,
    }));
}
