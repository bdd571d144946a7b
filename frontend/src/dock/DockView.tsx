import { Columns2, Maximize2, Minimize2, TriangleAlert } from "lucide-react";
import { Component, memo, type ReactNode, Suspense, useEffect, useMemo, useState } from "react";
import { createPortal } from "react-dom";
import { messageOf } from "../api/client";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { TabScope } from "../workbench/focus";
import { Mounted } from "../workbench/Mounted";
import { type Model, useModel } from "../workbench/model";
import type { Tab } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { closeTab, splitTab } from "./actions";
import { areaOf, type Group } from "./dock";
import { EMPTY_TAB } from "./emptyTab";
import { TabLabelView } from "./TabLabelView";
import "dockview/dist/styles/dockview.css";
import "./dock.css";

export function DockView() {
  const model = useModel();
  const { dock } = model;
  const { tabs, groups, visible } = useStore(dock);
  const view = useMemo(() => ({ mount: (parent: HTMLElement) => attach(model, parent) }), [model]);
  // In an order that use does not change, so that React has nothing to move.
  const steady = [...tabs].sort((a, b) => a.id.localeCompare(b.id));
  return (
    <div className="panel">
      <Mounted view={view} />
      {steady.map((tab) => (
        <TabView
          key={tab.id}
          tab={tab}
          visible={visible.includes(tab.id)}
          leads={dock.leader(areaOf(tab.kind)) === tab}
        />
      ))}
      {groups.map((group) => createPortal(<GroupActions group={group} />, group.actions, group.id))}
    </div>
  );
}

function attach(model: Model, parent: HTMLElement): () => void {
  const { dock } = model;
  const listening = new AbortController();
  const { signal } = listening;
  // Ahead of dockview, which would close a tab with no regard for what is unsaved in it.
  function onKeyDown(event: KeyboardEvent) {
    const id = (event.target as HTMLElement).dataset.tabPanelId;
    const tab = dock.state.tabs.find((each) => each.id === id);
    if (!tab || !["Delete", "Backspace", "Enter", " "].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Delete") void closeTab(model, tab);
    else if (event.key !== "Backspace") dock.focus(tab);
  }
  // A click in a frame shows only as this window losing the focus.
  function onBlur() {
    const inFrame = document.activeElement instanceof HTMLIFrameElement;
    if (inFrame && dock.current) dock.show(dock.current);
  }
  parent.addEventListener("keydown", onKeyDown, { capture: true, signal });
  addEventListener("blur", () => setTimeout(onBlur), { signal });
  parent.append(dock.element);
  return () => listening.abort();
}

const TabView = memo(function TabView(props: { tab: Tab; visible: boolean; leads: boolean }) {
  const { tab, visible, leads } = props;
  const { dock } = useModel();
  const { content, label } = dock.slots(tab.id);
  const { View } = tab.kind;
  const area = areaOf(tab.kind);
  const [wasShown, setWasShown] = useState(visible);
  if (visible && !wasShown) setWasShown(true);
  const scope = useMemo(
    () => ({ visible, leads: leads && visible, element: content }),
    [leads, visible, content],
  );
  return (
    <>
      {createPortal(<TabLabelView tab={tab} visible={visible} />, label)}
      {createPortal(
        <section
          id={`${tab.id}-content`}
          className="panel dock-content"
          aria-label={area === "desktop" ? undefined : area.charAt(0).toUpperCase() + area.slice(1)}
          data-area={area}
          data-visible={visible}
          tabIndex={-1}
          onFocus={() => visible && dock.show(tab)}
        >
          <TabScope value={scope}>
            <TabBoundary>
              <Suspense fallback={<Spinner label="Loading…" />}>
                {wasShown && <View params={tab.params} tab={tab} />}
              </Suspense>
            </TabBoundary>
          </TabScope>
        </section>,
        content,
      )}
    </>
  );
});

function GroupActions({ group }: { group: Group }) {
  const model = useModel();
  const { dock } = model;
  const { tabs, groups, visible, maximized } = useStore(dock);
  const tab = tabs.find(({ id }) => id === group.front);
  const covered = maximized && !visible.includes(group.front ?? "");

  // dockview's landmark and tab panel are empty, because the content lies over them.
  useEffect(() => {
    const element = group.actions.closest<HTMLElement>(".dv-groupview");
    const body = element?.querySelector(".dv-content-container");
    element?.setAttribute("role", "group");
    body?.setAttribute("role", "group");
    // dockview only shrinks the groups behind a maximized one, which leaves them to the keyboard.
    element?.style.setProperty("visibility", covered ? "hidden" : "");
  }, [group, covered]);

  if (!tab) return null;
  const { Actions } = tab.kind;
  const splits = tab.kind !== EMPTY_TAB && (tab.kind.split || group.tabs.length > 1);
  return (
    <>
      {Actions && <Actions params={tab.params} tab={tab} />}
      {splits && (
        <IconButton
          small
          icon={Columns2}
          label="Split right"
          className="dock-split"
          onClick={() => {
            dock.focus(tab);
            void splitTab(model, tab, "right");
          }}
        />
      )}
      {groups.length > 1 && (
        <IconButton
          small
          icon={maximized ? Minimize2 : Maximize2}
          label={maximized ? "Restore the panel" : "Maximize the panel"}
          onClick={() => {
            dock.toggleMaximized(tab);
            dock.focus(tab);
          }}
        />
      )}
    </>
  );
}

/** A tab that fails must not take the page with it: the saved layout would bring it back. */
class TabBoundary extends Component<{ children: ReactNode }, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <EmptyState icon={TriangleAlert} title="This tab could not be shown" actions={reload}>
        {this.state.problem}
      </EmptyState>
    );
  }
}
