import { createContext, use } from "react";
import { Classwork } from "../classwork/classwork";
import { Desktop } from "../desktop/desktop";
import { Dock } from "../dock/dock";
import { openFile } from "../editor/actions";
import type { Position } from "../editor/document";
import { Documents } from "../editor/documents";
import { Drafts } from "../editor/drafts";
import { FileApi } from "../files/api";
import { Explorer } from "../files/explorer";
import { FolderWatcher } from "../files/watcher";
import { Git } from "../git/git";
import { Contacts } from "../network/contacts";
import { offerNewPorts, showDeclaredApp } from "../ports/offers";
import { Ports } from "../ports/ports";
import { Preview } from "../preview/preview";
import { Runner } from "../run/runner";
import { Terminals } from "../terminal/terminals";
import { Timeline } from "../timeline/timeline";
import { Memory } from "../usage/memory";
import { Session } from "./session";
import { Side } from "./side";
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
  const git = new Git(session, watcher, storage);
  const pendingSaves = () => documents.pendingSaves();
  const preview = new Preview(session, storage);
  const followLink = (link: string) => preview.follow(link);
  const dock = new Dock(storage);
  const open = (path: string, position?: Position): void => openFile(model, path, position);
  const terminals = new Terminals(
    { session, files, pendingSaves, followLink, openFile: open },
    dock,
  );
  const timeline = new Timeline(session);
  const side = new Side(storage);
  const ports = new Ports(session);
  const contacts = new Contacts(session, side, storage);
  const runner = new Runner({ session, storage, documents, terminals, ports, preview });
  const memory = new Memory(session);
  const desktop = new Desktop(session, storage);
  const classwork = new Classwork(session);

  showDeclaredApp({ ports, preview }, session, storage);
  offerNewPorts(ports, preview);
  ports.subscribe(() => session.live && terminals.followServices(ports.state.services));
  explorer.select(documents.state.active?.state.path ?? null);
  documents.subscribe(() => {
    const { active } = documents.state;
    if (active) explorer.reveal(active.state.path);
  });
  session.subscribe(() => {
    if (session.phase === "deleted" && !documents.hasUnsaved) storage.clear();
  });
  const model = {
    runner,
    memory,
    session,
    storage,
    dock,
    files,
    documents,
    watcher,
    explorer,
    git,
    terminals,
    timeline,
    side,
    ports,
    preview,
    contacts,
    desktop,
    classwork,
  };
  return model;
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
