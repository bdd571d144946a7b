import { currentArea, focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { Tab, TabKind } from "../workbench/registry";
import type { Store } from "../workbench/store";
import { areaOf, type Dock } from "./dock";

/** Closes a tab as the user asks to, which for some kinds means a question first. */
export async function closeTab(model: Model, tab: Tab): Promise<void> {
  const { dock } = model;
  const area = areaOf(tab.kind);
  const hadFocus = currentArea() === area || dock.element.contains(document.activeElement);
  const elsewhere = currentArea() !== undefined && currentArea() !== area;
  if (tab.kind.close) await tab.kind.close(model, tab);
  else dock.remove(tab);
  if (hadFocus && !elsewhere) focusArea(dock.leader(area) ? area : "editor");
}

export async function closeTabs(model: Model, ids: string[]): Promise<void> {
  for (const id of ids) {
    const tab = model.dock.state.tabs.find((each) => each.id === id);
    if (tab) await closeTab(model, tab);
  }
}

export async function splitTab(
  model: Model,
  tab: Tab,
  direction: "right" | "below",
): Promise<void> {
  const { dock } = model;
  if (tab.kind.split) {
    await tab.kind.split(model, tab, direction);
  } else if (dock.groupOf(tab)?.tabs.length !== 1) {
    dock.moveBeside(tab, tab, direction);
    dock.focus(tab);
  }
}

/**
 * Keeps one tab of a kind open for as long as `wanted` gives something, and brings it to the
 * front whenever that changes.
 */
export function mirrorTab<State extends object>(
  dock: Dock,
  kind: TabKind<null>,
  store: Store<State>,
  wanted: (state: State) => unknown,
): void {
  let last = wanted(store.state);
  const follow = () => {
    const now = wanted(store.state);
    const [tab] = dock.all(kind);
    const changed = now !== last;
    last = now;
    if (!now && tab) dock.remove(tab);
    else if (now && (changed || !tab)) dock.open(kind, null, { focus: false });
  };
  store.subscribe(follow);
  follow();
}
