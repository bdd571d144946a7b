import { Compartment, type Extension } from "@codemirror/state";
import { type EditorView, ViewPlugin } from "@codemirror/view";
import { api, body, type Schemas } from "../api/client";
import { HOME } from "../files/paths";
import { isTransient, NO_WAKE, RETRY_MS } from "../workbench/calls";
import type { Model } from "../workbench/model";
import type { Client } from "./client";
import { features } from "./features";
import { languages } from "./languages";
import { uriOf } from "./positions";
import { Server } from "./server";

type Found = Schemas["LanguageServer"];

interface Editor {
  model: Model;
  path: string;
  view: EditorView;
  /** Holds the features while a server is ready. */
  slot: Compartment;
}

/** How many editors show each file. Its status goes with the last of them. */
const editors = new Map<string, number>();

/** Joins an editor to the file's language server, if there is one. */
export function languageSupport(model: Model, path: string): Extension {
  const slot = new Compartment();
  const life = ViewPlugin.define((view) => {
    const controller = new AbortController();
    attach({ model, path, view, slot }, controller.signal);
    return { destroy: () => controller.abort() };
  });
  return [life, slot.of([])];
}

/** Looks for the file's server whenever one may have become possible, until it is found. */
function attach(editor: Editor, signal: AbortSignal): void {
  const { model, path, view } = editor;
  const { session } = model;
  let isSettled = false;

  async function look(): Promise<void> {
    if (isSettled || signal.aborted || !session.live || !session.canEdit) return;
    const params = { path: { sandbox_id: session.id }, query: { path } };
    const call = api.GET("/api/v1/sandboxes/{sandbox_id}/language", { params, headers: NO_WAKE });
    const answer = await body(call).catch((error: unknown) => {
      if (isTransient(error)) setTimeout(look, 5 * RETRY_MS);
    });
    if (!answer || isSettled || signal.aborted) return;
    const found = answer.server;
    isSettled = !found || found.installed;
    if (!found) languages.unserved.add(path);
    else if (found.installed) follow(editor, found, signal);
    else {
      const { name, install } = found;
      languages.setServer(path, { name, phase: "missing", detail: install, restart: look });
    }
  }

  editors.set(path, (editors.get(path) ?? 0) + 1);
  const stopListening = session.onLiveChange(look);
  // Whoever comes back from a terminal may have installed it.
  view.contentDOM.addEventListener("focus", look, { signal });
  signal.addEventListener("abort", () => {
    stopListening();
    editors.set(path, (editors.get(path) ?? 1) - 1);
    if (editors.get(path)) return;
    editors.delete(path);
    languages.setServer(path, null);
    languages.setProblems(path, []);
  });
  void look();
}

function follow({ model, path, view, slot }: Editor, found: Found, signal: AbortSignal): void {
  const server = Server.of(model, found.name, found.root, HOME);
  let inUse: Client | null = null;

  function show(): void {
    const { client, failure } = server.state;
    languages.setServer(path, {
      name: server.name,
      phase: client ? "ready" : failure ? "failed" : "starting",
      detail: failure ?? "",
      restart: () => server.restart(),
    });
    if (client === inUse) return;
    inUse = client;
    const plugin = client?.plugin(uriOf(path), found.language) ?? [];
    view.dispatch({ effects: slot.reconfigure(client ? [plugin, features(model, client)] : []) });
    if (!found.root) client?.diagnostics.ignore(path);
    client?.diagnostics.refresh();
  }

  const undo = [server.subscribe(show), server.hold()];
  signal.addEventListener("abort", () => {
    for (const step of undo) step();
    // Other files may have depended on text that only this editor had.
    inUse?.diagnostics.refresh();
  });
  show();
}
