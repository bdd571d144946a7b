import type { Extension } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Model } from "../workbench/model";

/**
 * What other features add to a file's editor. Each is called once for each view of a file, and
 * again after a rename. Load the code with `import()`, and clean up in a view plugin's `destroy`.
 */
export const PLUGINS: ((model: Model, path: string) => Promise<Extension>)[] = [
  async (model, path) => (await import("../git/gutter")).gitGutter(model, path),
  async (model, path) => (await import("../languages/attachment")).languageSupport(model, path),
];

/** Run in turn before an explicit save, if `formatOnSave` is set. */
export const FORMATTERS: ((model: Model, path: string, view: EditorView) => Promise<unknown>)[] = [
  async (model, path, view) =>
    (await import("../languages/formatting")).format(model, path, view, true),
];
