import { LSPPlugin, Workspace, type WorkspaceFile } from "@codemirror/lsp-client";
import { ChangeSet } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import { pathOf } from "./positions";

export interface OpenFile extends WorkspaceFile {
  path: string;
  views: EditorView[];
}

/** The files that a server has been given. Unlike the default, one may be in several editors. */
export class OpenFiles extends Workspace {
  files: OpenFile[] = [];
  /** Rises whenever the server is given a text. */
  version = 0;

  /** By path, because servers spell one address in different ways. */
  override getFile(uri: string): OpenFile | null {
    const path = pathOf(uri);
    return this.files.find((file) => file.path === path) ?? null;
  }

  openFile(uri: string, languageId: string, view: EditorView): void {
    const known = this.getFile(uri);
    if (known) return void known.views.push(view);
    const file: OpenFile = {
      uri,
      languageId,
      path: pathOf(uri) ?? "",
      version: ++this.version,
      doc: view.state.doc,
      views: [view],
      getView: () => file.views[0] ?? null,
    };
    this.files.push(file);
    this.client.didOpen(file);
  }

  closeFile(uri: string, view: EditorView): void {
    const file = this.getFile(uri);
    if (!file) return;
    file.views = file.views.filter((other) => other !== view);
    if (file.views.length > 0) return;
    this.files = this.files.filter((other) => other !== file);
    this.client.didClose(uri);
  }

  syncFiles() {
    return this.files.flatMap((file) => {
      const view = file.getView();
      const plugin = view && LSPPlugin.get(view);
      const prevDoc = file.doc;
      if (!view || !plugin || view.state.doc === prevDoc) return [];
      const whole = { from: 0, to: prevDoc.length, insert: view.state.doc };
      const changes =
        plugin.syncedDoc === prevDoc ? plugin.unsyncedChanges : ChangeSet.of(whole, whole.to);
      file.doc = view.state.doc;
      file.version = ++this.version;
      for (const each of file.views) LSPPlugin.get(each)?.clear();
      return [{ file, prevDoc, changes }];
    });
  }
}
