import { useState } from "react";
import { Group, type GroupProps, Panel, Separator } from "react-resizable-panels";
import { DockView } from "../dock/DockView";
import { useModel } from "./model";
import { SidePanel } from "./SidePanel";
import { SideRail } from "./SideRail";
import { useStore } from "./store";
import { useNarrow } from "./width";

const STORED = "layout:columns";

/** The rail, the side panel and the dock. On a phone the side panel covers the dock. */
export function Layout() {
  const { side, storage } = useModel();
  const { open } = useStore(side);
  const narrow = useNarrow();
  const [saved] = useState(() => {
    const { files, work } = storage.read<GroupProps["defaultLayout"]>(STORED) ?? {};
    return Number(files) > 0 && Number(work) > 0
      ? { files: Number(files), work: Number(work) }
      : undefined;
  });
  return (
    <div className="workbench-layout">
      <SideRail />
      {open && narrow && (
        <div className="side-drawer">
          <SidePanel />
        </div>
      )}
      <Group
        orientation="horizontal"
        defaultLayout={open && !narrow ? saved : undefined}
        inert={open && narrow}
        onLayoutChanged={(layout, { isUserInteraction }) => {
          if (isUserInteraction) storage.write(STORED, layout);
        }}
      >
        {open && !narrow && (
          <>
            <Panel
              id="files"
              defaultSize={264}
              minSize={140}
              maxSize="40%"
              groupResizeBehavior="preserve-pixel-size"
            >
              <SidePanel />
            </Panel>
            <Separator className="splitter" aria-label="Resize the side panel" />
          </>
        )}
        <Panel id="work">
          <DockView />
        </Panel>
      </Group>
    </div>
  );
}
