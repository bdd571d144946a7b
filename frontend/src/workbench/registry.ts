import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { MenuItem } from "../ui/Menu";
import type { Area } from "./focus";
import type { Model } from "./model";

/**
 * What a feature adds to the workbench. It is the default export of `src/FEATURE/contributions.ts`
 * (or .tsx), which the workbench finds by itself. That file is in the first download, so it loads
 * anything heavy with `lazy` or `import()`.
 */
export interface Contributions {
  commands?: Command[];
  /** Commands that come and go, for the palette only. */
  commandsNow?(model: Model): Command[];
  sideViews?: SideViewKind[];
  statusItems?: BarItem[];
  headerItems?: BarItem[];
  /** Strips above the work, drawn with `Notice`. */
  notices?: BarItem[];
  /** More items for the menu of one entry in the file tree. */
  fileMenu?(model: Model, path: string): MenuItem[];
  tabs?: AnyTabKind[];
  /** Keys that are no commands, for the keys dialog: `{ Files: { Rename: "F2" } }`. */
  keyHints?: Record<string, Record<string, string>>;
  /** Called once, before the page is drawn. */
  start?(model: Model): void;
}

/** An entry in the palette and, if it has keys, a shortcut and a line in the keys dialog. */
export interface Command {
  id: string;
  /** "Group: What it does". */
  title: string;
  /** Such as "Mod+Shift+F", where Mod is Ctrl or ⌘. A view that handles the key itself wins. */
  keys?: string[];
  /** Takes the keys even from a terminal or an editor. Not for keys that a shell needs. */
  global?: boolean;
  /** The keys work only while the keyboard is in this area. */
  keysIn?: Area;
  /** Whether it applies now. The palette asks with the focus still where the user was. */
  when?(model: Model): boolean;
  /** For a command that switches something: whether that is on. */
  checked?(model: Model): boolean;
  /** A failure is shown as a toast. */
  run(model: Model): unknown;
}

/** A button on the rail, its panel, and the command "View: NAME". `side.show(name)` opens it. */
export interface SideViewKind {
  name: string;
  icon: LucideIcon;
  /** Files is 10, Timeline 40, Secrets 70. */
  order: number;
  View: ComponentType;
  keys?: string[];
  /** Asked again when the session changes. */
  when?(model: Model): boolean;
  /** A hook, for the number on the button. */
  useBadge?(): { count: number; noun: string; calm?: boolean };
}

export interface BarItem {
  id: string;
  /** In the status bar, items from 100 up stand on the right. */
  order: number;
  View: ComponentType;
}

export interface TabLabel {
  icon: LucideIcon;
  name: string;
  /** Quieter text after the name. */
  note?: string;
  title?: string;
  /** What to point out about the tab; styles and screen readers both get it. */
  status?: string;
  /** It has no button to close it. */
  permanent?: boolean;
}

/** Above on the left, under that, or to the right of both. */
export type Place = "code" | "below" | "beside";

export interface Tab<Params = unknown> {
  id: string;
  kind: AnyTabKind;
  params: Params;
}

/** A kind of tab: `model.dock.open(kind, params)`. Params are JSON, and survive a reload. */
export interface TabKind<Params> {
  name: string;
  /** Where the first one opens. "code", unless given. */
  place?: Place;
  /** The part of the width that it takes if it is the first one beside the code. */
  share?: number;
  /** What `focusArea` and `useArea` call it. "editor", unless given. */
  area?: Area;
  /** Stays mounted while its tab is hidden or moved. It may be `lazy`. */
  View: ComponentType<{ params: Params; tab: Tab<Params> }>;
  /** Buttons at the end of the tab strip, while this tab is in front. */
  Actions?: ComponentType<{ params: Params; tab: Tab<Params> }>;
  /** Whether params from a saved layout can be used. If not, the tab is dropped. */
  accepts?(params: Partial<Params> | undefined): boolean;
  /** A hook. */
  useLabel(params: Params): TabLabel;
  /** Tabs with the same key are one tab, which takes the newer params. By default, all params. */
  key?(params: Params): string;
  /** What closing does, in place of `dock.remove(tab)`. */
  close?(model: Model, tab: Tab<Params>): unknown;
  /** What splitting does, in place of moving the tab. */
  split?(model: Model, tab: Tab<Params>, direction: "right" | "below"): unknown;
  /** Ids of commands for the tab's menu. They run with the tab in front. */
  menu?: string[];
}

// biome-ignore lint/suspicious/noExplicitAny: each kind has params of its own.
export type AnyTabKind = TabKind<any>;

const features: Contributions[] = [];

export function register(contributions: Contributions): void {
  features.push(contributions);
}

const byOrder = (a: { order: number }, b: { order: number }) => a.order - b.order;

export const registry = {
  commands: () => features.flatMap(({ commands }) => commands ?? []),
  commandsNow: (model: Model) => features.flatMap(({ commandsNow }) => commandsNow?.(model) ?? []),
  sideViews: () => features.flatMap(({ sideViews }) => sideViews ?? []).sort(byOrder),
  statusItems: () => features.flatMap(({ statusItems }) => statusItems ?? []).sort(byOrder),
  headerItems: () => features.flatMap(({ headerItems }) => headerItems ?? []).sort(byOrder),
  notices: () => features.flatMap(({ notices }) => notices ?? []).sort(byOrder),
  fileMenu: (model: Model, path: string) =>
    features.flatMap(({ fileMenu }) => fileMenu?.(model, path) ?? []),
  tabs: () => features.flatMap(({ tabs }) => tabs ?? []),
  keyHints: () => features.flatMap(({ keyHints }) => Object.entries(keyHints ?? {})),
};
