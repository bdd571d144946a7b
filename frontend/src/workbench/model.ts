import { createContext, use } from "react";
import { Documents } from "../editor/documents";
import { Drafts } from "../editor/drafts";
import { FileApi } from "../files/api";
import { Explorer } from "../files/explorer";
import { FolderWatcher } from "../files/watcher";
import { Terminals } from "../terminal/terminals";
import { Timeline } from "../timeline/timeline";
import { Session } from "./session";
import { SandboxStorage } from "./storage";
import { useStore } from "./store";

/** All the page's state. It lives outside React, so a panel can be moved or hidden and lose none. */
export type Model = ReturnType<typeof createModel>;

export function createModel(sandboxId: string) {
  const session = new Session(sandboxId);
  const storage = new SandboxStorage(sandboxId);
  const files = new FileApi(sandboxId);
  const watcher = new FolderWatcher(session);
  const drafts = new Drafts(storage);
  const documents = new Documents({ session, files, watcher, drafts }, storage);
  const explorer = new Explorer({ session, files, watcher, storage });
  const pendingSaves = () => documents.pendingSaves();
  const terminals = new Terminals({ session, pendingSaves }, storage);
  const timeline = new Timeline(session);

  explorer.select(documents.state.active?.state.path ?? null);
  documents.subscribe(() => {
    const { active } = documents.state;
    if (active) explorer.reveal(active.state.path);
    timeline.showDiff(null);
  });
  session.subscribe(() => {
    if (session.phase === "deleted" && !documents.hasUnsaved) storage.clear();
  });
  return { session, storage, files, documents, explorer, terminals, timeline };
}

export const ModelContext = createContext<Model | null>(null);

export function useModel(): Model {
  const model = use(ModelContext);
  if (!model) throw new Error("A workbench panel is outside the workbench.");
  return model;
}

/** The session, in a component that redraws when it changes. */
export function useSession(): Session {
  const { session } = useModel();
  useStore(session);
  return session;
}
