import { useState } from "react";
import { Group, type GroupProps, Panel, Separator } from "react-resizable-panels";
import { EditorPanel } from "../editor/EditorPanel";
import { TerminalPanel } from "../terminal/TerminalPanel";
import { useModel } from "./model";
import { SidePanel } from "./SidePanel";

/** The only place that knows where the panels are. */
export function Layout() {
  return (
    <Split id="columns" orientation="horizontal">
      <Panel
        id="files"
        defaultSize={280}
        minSize={140}
        maxSize="40%"
        groupResizeBehavior="preserve-pixel-size"
      >
        <SidePanel />
      </Panel>
      <Separator className="splitter" aria-label="Resize the file tree" />
      <Panel id="work">
        <Split id="rows" orientation="vertical">
          <Panel id="editor" minSize={72}>
            <EditorPanel />
          </Panel>
          <Separator className="splitter" aria-label="Resize the terminal" />
          <Panel id="terminal" defaultSize="38%" minSize={96}>
            <TerminalPanel />
          </Panel>
        </Split>
      </Panel>
    </Split>
  );
}

/** A group of panels whose sizes survive a reload. */
function Split(props: GroupProps & { id: string }) {
  const { storage } = useModel();
  const key = `layout:${props.id}`;
  const [saved] = useState(() => storage.read<GroupProps["defaultLayout"]>(key));
  return (
    <Group
      {...props}
      defaultLayout={saved}
      onLayoutChanged={(layout, { isUserInteraction }) => {
        if (isUserInteraction) storage.write(key, layout);
      }}
    />
  );
}
