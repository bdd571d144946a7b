import { lazy, Suspense, useState } from "react";
import { Group, type GroupProps, Panel, Separator } from "react-resizable-panels";
import { EditorPanel } from "../editor/EditorPanel";
import { PreviewPanel } from "../preview/PreviewPanel";
import { TerminalPanel } from "../terminal/TerminalPanel";
import { useModel } from "./model";
import { SidePanel } from "./SidePanel";
import { SideRail } from "./SideRail";
import { useStore } from "./store";

const DesktopPanel = lazy(() => import("../desktop/DesktopPanel"));

/** The only place that knows where the panels are. */
export function Layout() {
  return (
    <div className="workbench-layout">
      <SideRail />
      <Split id="columns" orientation="horizontal">
        <Panel
          id="files"
          defaultSize={264}
          minSize={140}
          maxSize="40%"
          groupResizeBehavior="preserve-pixel-size"
        >
          <SidePanel />
        </Panel>
        <Separator className="splitter" aria-label="Resize the file tree" />
        <Panel id="work">
          <Work />
        </Panel>
      </Split>
    </div>
  );
}

function Work() {
  const { address } = useStore(useModel().preview);
  const desktop = useStore(useModel().desktop);
  return (
    <Split id="beside" orientation="horizontal">
      <Panel id="code" minSize={160}>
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
      {address && (
        <>
          <Separator className="splitter" aria-label="Resize the preview" />
          <Panel id="preview" defaultSize="46%" minSize={220}>
            <PreviewPanel address={address} />
          </Panel>
        </>
      )}
      {desktop.open && (
        <>
          <Separator className="splitter" aria-label="Resize the desktop" />
          <Panel id="desktop" defaultSize={address ? "40%" : "62%"} minSize={320}>
            <Suspense>
              <DesktopPanel />
            </Suspense>
          </Panel>
        </>
      )}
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
