import { createDockview, type DockviewApi, type IDockviewPanel } from "dockview";
import { type Area, focusArea, onFocusRequest } from "../workbench/focus";
import { type AnyTabKind, registry, type Tab, type TabKind } from "../workbench/registry";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { EMPTY_TAB } from "./emptyTab";
import { arrange, type Direction, newGroupFor, placeOf } from "./placement";

export interface Group {
  id: string;
  /** Where its buttons are drawn. */
  actions: HTMLElement;
  tabs: string[];
  front: string | undefined;
}

interface DockState {
  /** The one used last comes first. */
  tabs: Tab[];
  groups: Group[];
  /** The ids of the tabs on show. */
  visible: string[];
  maximized: boolean;
}

export interface OpenOptions {
  /** Opens it in a new group on that side of the current tab, even if it is open elsewhere. */
  split?: Direction;
  /** Leaves it behind the tab that is in front. */
  background?: boolean;
  /** Gives it the keyboard, for which its view must call `useArea`. True unless in the background. */
  focus?: boolean;
}

const STORED = "dock:1";

export const areaOf = (kind: AnyTabKind): Area => kind.area ?? "editor";

/** The tabs and the groups that hold them. dockview arranges them, and `DockView` draws in them. */
export class Dock extends Store<DockState> {
  readonly element = document.createElement("div");
  readonly #storage: SandboxStorage;
  readonly #api: DockviewApi;
  readonly #slots = new Map<string, { content: HTMLElement; label: HTMLElement }>();
  readonly #actions = new WeakMap<object, HTMLElement>();
  #changing = 0;

  constructor(storage: SandboxStorage) {
    super({ tabs: [], groups: [], visible: [], maximized: false });
    this.#storage = storage;
    this.element.className = "dock";
    this.#api = createDockview(this.element, {
      theme: { name: "forkyard", className: "dock-theme", dndTabIndicator: "line" },
      // Content then lies over its group and never moves in the page, which would reload a frame.
      defaultRenderer: "always",
      defaultTabComponent: "label",
      disableFloatingGroups: true,
      disableTabsOverflowList: true,
      announcements: false,
      scrollbars: "native",
      createComponent: ({ id }) => ({ element: this.slots(id).content, init() {} }),
      createTabComponent: ({ id }) => ({ element: this.slots(id).label, init() {} }),
      createRightHeaderActionComponent: (group) => {
        const element = document.createElement("div");
        element.className = "dock-actions";
        this.#actions.set(group, element);
        return { element, init() {}, dispose() {} };
      },
    });
    // They are made even with announcements off, and an empty alert misleads.
    for (const region of this.element.querySelectorAll("[aria-live]")) region.remove();
    // Sizes are kept in proportion, so a guess will do until the element is in the page.
    this.#api.layout(Math.max(innerWidth - 300, 320), Math.max(innerHeight - 70, 320));
    this.#change(() => this.#restore());
    this.#api.onDidActivePanelChange(() => this.#read());
    this.#api.onDidMaximizedGroupChange(() => queueMicrotask(() => this.#read()));
    this.#api.onDidLayoutChange(() => {
      this.#read();
      this.#save();
    });
    onFocusRequest((area) => {
      const tab = this.leader(area);
      if (tab) this.show(tab);
    });
  }

  /** The tab that has the keyboard, or else the one used last. */
  get current(): Tab | undefined {
    const { tabs } = this.state;
    const focused = document.activeElement;
    return tabs.find(({ id }) => this.slots(id).content.contains(focused)) ?? tabs[0];
  }

  /** The tab that answers for an area. */
  leader(area: Area): Tab | undefined {
    return this.state.tabs.find(({ kind }) => areaOf(kind) === area);
  }

  all<Params>(kind: TabKind<Params>): Tab<Params>[] {
    return this.state.tabs.filter((tab) => tab.kind === kind) as Tab<Params>[];
  }

  groupOf(tab: Tab): Group | undefined {
    return this.state.groups.find(({ tabs }) => tabs.includes(tab.id));
  }

  slots(id: string): { content: HTMLElement; label: HTMLElement } {
    const slot = (className: string) => Object.assign(document.createElement("div"), { className });
    const slots = this.#slots.get(id) ?? { content: slot("dock-slot"), label: slot("dock-label") };
    this.#slots.set(id, slots);
    return slots;
  }

  /** Shows the tab that has these params, which is made if there is none. */
  open<Params>(kind: TabKind<Params>, params: Params, options: OpenOptions = {}): Tab<Params> {
    const { split, background = false, focus = !background } = options;
    const key = (of: Params) => kind.key?.(of) ?? JSON.stringify(of);
    const known = split ? undefined : this.all(kind).find((tab) => key(tab.params) === key(params));
    if (known) this.setParams(known, params);
    const id = known?.id ?? this.#change(() => this.#add(kind, params, options).id);
    const tab = this.all(kind).find((each) => each.id === id) as Tab<Params>;
    if (focus) this.focus(tab);
    else if (!background) this.show(tab);
    return tab;
  }

  setParams<Params>(tab: Tab<Params>, params: Params): void {
    if (JSON.stringify(params) === JSON.stringify(tab.params)) return;
    this.#change(() => this.#panel(tab)?.api.updateParameters({ value: params }));
    this.#save();
  }

  /** Brings a tab to the front, and leaves the keyboard where it is. */
  show(tab: Tab): void {
    const panel = this.#panel(tab);
    if (panel && panel !== this.#api.activePanel) this.#change(() => panel.api.setActive());
  }

  focus(tab: Tab): void {
    this.show(tab);
    focusArea(areaOf(tab.kind));
  }

  /** Takes a tab away with no question asked. `closeTab` is what the user does. */
  remove(tab: Tab): void {
    const panel = this.#panel(tab);
    if (!panel) return;
    this.#change(() => {
      const code = this.state.tabs.filter(({ kind }) => placeOf(kind) === "code");
      if (code.length === 1 && code[0]?.id === tab.id) this.#add(EMPTY_TAB, null, {});
      this.#api.removePanel(panel);
    });
  }

  /** Into a new group on that side of `anchor`. */
  moveBeside(tab: Tab, anchor: Tab, direction: Direction): void {
    const position =
      ({ above: "top", below: "bottom" } as const)[direction as "above"] ?? direction;
    const group = this.#panel(anchor)?.group;
    this.#change(() => this.#panel(tab)?.api.moveTo({ group, position }));
  }

  /** Into the group on that side, which is made if there is none. */
  move(tab: Tab, direction: Direction): void {
    const panel = this.#panel(tab);
    if (!panel) return;
    this.#change(() => {
      this.#api.exitMaximizedGroup();
      const way = ({ above: "up", below: "down" } as const)[direction as "above"] ?? direction;
      const next = this.#api.adjacentGroupInDirection(panel.group, way);
      let group = this.#api.groups.find(({ id }) => id === next?.id);
      if (!group && panel.group.size > 1) return this.moveBeside(tab, tab, direction);
      group ??= this.#api.addGroup({ direction });
      panel.api.moveTo({ group });
    });
  }

  toggleMaximized(tab: Tab): void {
    this.#change(() => {
      if (this.#api.hasMaximizedGroup()) this.#api.exitMaximizedGroup();
      else this.#panel(tab)?.api.maximize();
    });
  }

  /** Changes the size of a tab's group by so many pixels. */
  grow(tab: Tab, side: "width" | "height", by: number): void {
    const group = this.#panel(tab)?.group;
    group?.api.setSize({ [side]: group[side] + by });
  }

  /** Puts every tab where its kind belongs. */
  reset(): void {
    const { tabs } = this.state;
    this.#change(() => arrange(this.#api, tabs));
  }

  #panel(tab: Tab): IDockviewPanel | undefined {
    return this.#api.getPanel(tab.id);
  }

  #add(kind: AnyTabKind, params: unknown, { split, background }: OpenOptions): IDockviewPanel {
    const { tabs } = this.state;
    const anchor = split && this.current;
    const [empty] = placeOf(kind) === "code" ? this.all(EMPTY_TAB) : [];
    const sibling = tabs.find((tab) => placeOf(tab.kind) === placeOf(kind));
    const panel = this.#api.addPanel({
      id: `tab-${Date.now().toString(36)}${Math.random().toString(36).slice(2, 8)}`,
      component: kind.name,
      params: { value: params },
      inactive: background && !!sibling && !empty,
      minimumWidth: 120,
      minimumHeight: 72,
      ...(anchor
        ? { position: { referencePanel: anchor.id, direction: split } }
        : sibling
          ? { position: { referencePanel: sibling.id } }
          : newGroupFor(this.#api, kind, tabs)),
    });
    const placeholder = empty && this.#panel(empty);
    if (placeholder) this.#api.removePanel(placeholder);
    return panel;
  }

  /** Listeners hear of a change only when it is whole, because they may start the next one. */
  #change<Result>(work: () => Result): Result {
    this.#changing++;
    try {
      return work();
    } finally {
      this.#changing--;
      this.#read();
    }
  }

  #restore(): void {
    try {
      const saved = this.#storage.read<Parameters<DockviewApi["fromJSON"]>[0]>(STORED);
      if (saved) this.#api.fromJSON(saved);
    } catch {
      this.#api.clear();
    }
    for (const panel of this.#api.panels) {
      const kind = kindOf(panel);
      const sound = kind && (kind.accepts?.(panel.params?.value) ?? true);
      if (!sound) this.#api.removePanel(panel);
    }
    for (const group of this.#api.groups) if (group.size === 0) this.#api.removeGroup(group);
    const hasCode = this.#api.panels.some(
      (panel) => placeOf(kindOf(panel) ?? EMPTY_TAB) === "code",
    );
    if (!hasCode) this.#add(EMPTY_TAB, null, {});
  }

  #save(): void {
    if (this.#api.width > 0) this.#storage.write(STORED, this.#api.toJSON());
  }

  #read(): void {
    if (this.#changing > 0) return;
    const { panels, activePanel } = this.#api;
    const before = this.state;
    const rank = (panel: IDockviewPanel) => {
      const index = before.tabs.findIndex(({ id }) => id === panel.id);
      const behind = panel.group.activePanel === panel ? 0 : 2 * panels.length;
      return panel === activePanel ? -1 : behind + (index < 0 ? panels.length : index);
    };
    const tabs = [...panels]
      .sort((a, b) => rank(a) - rank(b))
      .map((panel): Tab => {
        const params = panel.params?.value;
        const old = before.tabs.find(({ id }) => id === panel.id);
        const kind = kindOf(panel) ?? EMPTY_TAB;
        return old && old.params === params ? old : { id: panel.id, kind, params };
      });
    for (const id of this.#slots.keys()) if (!this.#api.getPanel(id)) this.#slots.delete(id);
    const groups = this.#api.groups.map((group) => ({
      id: group.id,
      actions: this.#actions.get(group) as HTMLElement,
      tabs: group.panels.map(({ id }) => id),
      front: group.activePanel?.id,
    }));
    const maximized = this.#api.hasMaximizedGroup();
    const visible = this.#api.groups
      .filter(({ api }) => !maximized || api.isMaximized())
      .flatMap(({ activePanel }) => activePanel?.id ?? []);
    const sameTabs =
      tabs.length === before.tabs.length && tabs.every((t, i) => t === before.tabs[i]);
    const keep = <Value>(old: Value, now: Value) =>
      JSON.stringify(old) === JSON.stringify(now) ? old : now;
    this.update({
      tabs: sameTabs ? before.tabs : tabs,
      groups: keep(before.groups, groups),
      visible: keep(before.visible, visible),
      maximized,
    });
  }

  /** Gives a tab the name that a screen reader speaks. */
  setName(tab: Tab, name: string): void {
    this.#panel(tab)?.api.setTitle(name);
  }
}

function kindOf(panel: IDockviewPanel): AnyTabKind | undefined {
  return [EMPTY_TAB, ...registry.tabs()].find(({ name }) => name === panel.view.contentComponent);
}
