import type { Model } from "../workbench/model";
import type { Command, Contributions, Tab } from "../workbench/registry";
import { closeTab, closeTabs, splitTab } from "./actions";
import { EMPTY_TAB } from "./emptyTab";
import type { Direction } from "./placement";

type Rest = Pick<Command, "keys" | "global" | "checked">;

/** A command for the tab that the user is in. */
function onTab(
  id: string,
  title: string,
  run: (model: Model, tab: Tab) => unknown,
  rest: Rest = {},
): Command {
  return {
    id,
    title,
    ...rest,
    when: ({ dock }) => !!dock.current && (dock.current.kind !== EMPTY_TAB || !/^tab/.test(id)),
    run: (model) => model.dock.current && run(model, model.dock.current),
  };
}

const neighbours = ({ dock }: Model, tab: Tab) => dock.groupOf(tab)?.tabs ?? [];

function step(by: 1 | -1) {
  return (model: Model, tab: Tab) => {
    const ids = neighbours(model, tab);
    const id = ids.at((ids.indexOf(tab.id) + by) % ids.length);
    const next = model.dock.state.tabs.find((each) => each.id === id);
    if (next) model.dock.focus(next);
  };
}

function move(direction: Direction, word: string): Command {
  return onTab(`tab.move.${direction}`, `Tab: Move ${word}`, ({ dock }, tab) => {
    dock.move(tab, direction);
    dock.focus(tab);
  });
}

const STEP_PX = 80;

/** What dragging a divider does, for the keyboard. */
function resize(word: string, side: "width" | "height", sign: 1 | -1): Command {
  return onTab(`layout.${word}`, `Layout: Make the group ${word}`, ({ dock }, tab) =>
    dock.grow(tab, side, sign * STEP_PX),
  );
}

// The browser keeps Ctrl+W, Ctrl+Tab and Ctrl+PageDown for its own tabs.
export default {
  commands: [
    onTab("tab.close", "Tab: Close", closeTab, { keys: ["Alt+Shift+W"], global: true }),
    onTab("tab.closeOthers", "Tab: Close the others", (model, tab) =>
      closeTabs(
        model,
        neighbours(model, tab).filter((id) => id !== tab.id),
      ),
    ),
    onTab("tab.closeAll", "Tab: Close all in the group", (model, tab) =>
      closeTabs(model, neighbours(model, tab)),
    ),
    onTab("tab.next", "Tab: Next", step(1), { keys: ["Alt+PageDown"], global: true }),
    onTab("tab.previous", "Tab: Previous", step(-1), { keys: ["Alt+PageUp"], global: true }),
    onTab("tab.splitRight", "Tab: Split right", (model, tab) => splitTab(model, tab, "right"), {
      keys: ["Mod+\\"],
    }),
    onTab("tab.splitDown", "Tab: Split down", (model, tab) => splitTab(model, tab, "below")),
    move("left", "left"),
    move("right", "right"),
    move("above", "up"),
    move("below", "down"),
    resize("wider", "width", 1),
    resize("narrower", "width", -1),
    resize("taller", "height", 1),
    resize("shorter", "height", -1),
    onTab(
      "layout.maximize",
      "Layout: Maximize or restore",
      ({ dock }, tab) => {
        dock.toggleMaximized(tab);
        dock.focus(tab);
      },
      { keys: ["Alt+Shift+M"], global: true },
    ),
    onTab("layout.nextGroup", "Layout: Go to the next group", ({ dock }, tab) => {
      const { groups, tabs } = dock.state;
      const index = groups.findIndex((group) => group.tabs.includes(tab.id));
      const next = tabs.find(({ id }) => id === groups[(index + 1) % groups.length]?.front);
      if (next) dock.focus(next);
    }),
    onTab("layout.reset", "Layout: Reset", ({ dock }, tab) => {
      dock.reset();
      dock.focus(tab);
    }),
  ],
} satisfies Contributions;
