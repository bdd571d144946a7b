import { Play, Repeat, SquareTerminal } from "lucide-react";
import { useSyncExternalStore } from "react";
import { type Model, useModel } from "../workbench/model";
import type { TabKind } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { closeTerminal, openTerminal } from "./actions";
import { TerminalActions, TerminalPanel } from "./TerminalPanel";

/** A tab whose terminal does not exist is vacant. It keeps its place for the next terminal. */
export const TERMINAL_TAB: TabKind<{ id: string }> = {
  name: "terminal",
  place: "below",
  area: "terminal",
  View: TerminalPanel,
  Actions: TerminalActions,
  accepts: (params) => typeof params?.id === "string",
  menu: ["terminal.rename", "terminal.find", "terminal.clear"],
  useLabel({ id }) {
    const { terminals } = useModel();
    useStore(terminals);
    const screen = terminals.find(id);
    const state = useSyncExternalStore(screen?.subscribe ?? noNews, () => screen?.state);
    return {
      icon: screen?.service ? Repeat : screen?.run ? Play : SquareTerminal,
      name: screen?.name ?? "Terminal",
      title: screen?.service ? "A service. Closing its tab leaves it running." : undefined,
      note: screen?.run ?? (state?.link.status === "exited" ? "exited" : undefined),
    };
  },
  close(model, tab) {
    const screen = model.terminals.find(tab.params.id);
    return screen ? closeTerminal(model, screen) : model.dock.remove(tab);
  },
  async split(model, tab, direction) {
    const { dock, terminals, session } = model;
    const screen =
      session.canEdit &&
      terminals.find(tab.params.id) &&
      (await openTerminal(model, terminals.find(tab.params.id)?.cwd ?? undefined));
    const moving = screen ? dock.all(TERMINAL_TAB).find((t) => t.params.id === screen.id) : tab;
    if (!moving || (moving === tab && dock.groupOf(tab)?.tabs.length === 1)) return;
    dock.moveBeside(moving, tab, direction);
    dock.show(tab);
    dock.focus(moving);
  },
};

const noNews = () => () => {};

/** Gives each terminal a tab, and takes away the vacant tabs that nothing will fill. */
export function mirrorTerminals({ terminals, dock, session }: Model): void {
  let shown = terminals.state.shown;
  const tabOf = (id?: string) => dock.all(TERMINAL_TAB).find(({ params }) => params.id === id);
  const vacant = () => dock.all(TERMINAL_TAB).filter(({ params }) => !terminals.find(params.id));

  function follow() {
    const { open, loading, synced } = terminals.state;
    if (loading) return;
    for (const { id } of open.filter((screen) => !tabOf(screen.id))) {
      const [free] = vacant();
      if (free) dock.setParams(free, { id });
      else dock.open(TERMINAL_TAB, { id }, { background: true });
    }
    for (const tab of synced ? vacant() : []) {
      // While the sandbox is stopped each group keeps one, and gets a new shell at the start.
      const rivals = dock
        .all(TERMINAL_TAB)
        .filter((other) => session.live || dock.groupOf(other) === dock.groupOf(tab));
      if (rivals.length > 1) dock.remove(tab);
    }
    if (shown === terminals.state.shown) return;
    shown = terminals.state.shown;
    const tab = tabOf(shown?.id);
    if (tab) dock.show(tab);
  }

  const before = dock.current;
  if (dock.all(TERMINAL_TAB).length === 0) dock.open(TERMINAL_TAB, { id: "" }, { focus: false });
  if (before) dock.show(before);
  terminals.subscribe(follow);
}
