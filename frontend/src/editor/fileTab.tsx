import { useSyncExternalStore } from "react";
import { iconFor } from "../files/icons";
import { baseName, displayPath, parentOf } from "../files/paths";
import { type Model, useModel } from "../workbench/model";
import type { Contributions, TabKind, TabLabel } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { closeFile, saveFile } from "./actions";
import { DocumentStatus } from "./DocumentStatus";
import type { OpenDocument } from "./documents";
import { EditorPanel } from "./EditorPanel";
import { loadWithNotebooks, notebookCommands } from "./notebookCommands";
import { NotebookDocument } from "./notebookDocument";

/** A view of an open file. `Documents` decides what is open, and the tabs follow it. */
export const FILE_TAB: TabKind<{ path: string }> = {
  name: "file",
  View: ({ params }) => <EditorPanel path={params.path} />,
  useLabel,
  accepts: (params) => typeof params?.path === "string",
  menu: ["files.path"],
  async close(model, tab) {
    const { path } = tab.params;
    const document = model.documents.find(path);
    const views = model.dock.all(FILE_TAB).filter(({ params }) => params.path === path);
    if (document && views.length === 1) await closeFile(model, document);
    else model.dock.remove(tab);
  },
  split({ dock, documents }, tab, direction) {
    // A notebook's cells have one editor each, so it can be in only one place.
    if (!(documents.find(tab.params.path) instanceof NotebookDocument)) {
      dock.open(FILE_TAB, tab.params, { split: direction });
    } else if (dock.groupOf(tab)?.tabs.length !== 1) {
      dock.moveBeside(tab, tab, direction);
    }
  },
};

const noNews = () => () => {};

function useLabel({ path }: { path: string }): TabLabel {
  const { documents } = useModel();
  const { open } = useStore(documents);
  const document = documents.find(path);
  const status = useSyncExternalStore(document?.subscribe ?? noNews, () => document?.status);
  const name = baseName(path);
  const ambiguous = open.some(({ state }) => state.path !== path && baseName(state.path) === name);
  return {
    icon: iconFor(name),
    name,
    note: ambiguous ? baseName(displayPath(parentOf(path))) : undefined,
    title: displayPath(path),
    status: status === "saved" ? undefined : status,
  };
}

function mirrorDocuments({ documents, dock }: Model): void {
  const paths = new WeakMap<OpenDocument, string>();
  let shown = documents.state.shown;
  let following = false;

  function followDocuments() {
    const { open, active } = documents.state;
    const tabsOf = (path?: string) => dock.all(FILE_TAB).filter((tab) => tab.params.path === path);
    const asked = shown !== documents.state.shown;
    shown = documents.state.shown;
    following = true;
    for (const document of open) {
      const { path } = document.state;
      for (const tab of tabsOf(paths.get(document))) dock.setParams(tab, { path });
      paths.set(document, path);
    }
    const restored = dock.all(FILE_TAB).length > 0;
    for (const { state } of open) {
      if (tabsOf(state.path).length === 0) {
        dock.open(FILE_TAB, { path: state.path }, { background: true });
      }
    }
    for (const tab of dock.all(FILE_TAB)) if (!documents.find(tab.params.path)) dock.remove(tab);
    const [front] = tabsOf(active?.state.path);
    if (front && (asked || !restored)) dock.show(front);
    following = false;
    followDock();
  }

  function followDock() {
    if (following) return;
    const { tabs, groups } = dock.state;
    // Not `visible`: the file stays the one in front while a terminal is maximized.
    const front = dock.all(FILE_TAB).find(({ id }) => groups.some((group) => group.front === id));
    if (tabs.length > 0) documents.setActive((front && documents.find(front.params.path)) ?? null);
  }

  documents.subscribe(() => following || followDocuments());
  dock.subscribe(followDock);
  followDocuments();
}

function ActiveStatus() {
  const { active } = useStore(useModel().documents);
  return active && <DocumentStatus document={active} />;
}

export default {
  tabs: [FILE_TAB],
  start(model) {
    mirrorDocuments(model);
    loadWithNotebooks(model);
  },
  commandsNow: notebookCommands,
  statusItems: [{ id: "document", order: 150, View: ActiveStatus }],
  commands: [
    {
      id: "file.save",
      title: "File: Save now",
      keys: ["Mod+S"],
      run: (model) => model.documents.state.active && saveFile(model, model.documents.state.active),
    },
    { id: "file.saveAll", title: "File: Save all", run: ({ documents }) => documents.saveAll() },
  ],
} satisfies Contributions;
