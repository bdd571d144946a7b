import { AppWindow } from "lucide-react";
import { mirrorTab } from "../dock/actions";
import { type Model, useModel } from "../workbench/model";
import type { Contributions, TabKind } from "../workbench/registry";
import { useStore } from "../workbench/store";
import { PreviewPanel } from "./PreviewPanel";

const PREVIEW_TAB: TabKind<null> = {
  name: "preview",
  place: "beside",
  area: "preview",
  View() {
    const { address } = useStore(useModel().preview);
    return address && <PreviewPanel address={address} />;
  },
  useLabel() {
    const { address } = useStore(useModel().preview);
    return { icon: AppWindow, name: "Preview", note: address ? `:${address.port}` : undefined };
  },
  close: ({ preview }) => preview.close(),
};

const firstPort = ({ ports }: Model) => ports.state.listening?.find(({ url }) => url)?.port;

export default {
  tabs: [PREVIEW_TAB],
  start: ({ dock, preview }) =>
    mirrorTab(dock, PREVIEW_TAB, preview, ({ address, loads }) => address && loads + 1),
  commands: [
    {
      id: "preview.open",
      title: "Preview: Open",
      when: (model) => model.session.canEdit && firstPort(model) !== undefined,
      run(model) {
        const port = firstPort(model) as number;
        if (!model.preview.state.address) model.preview.open({ port, path: "/" });
        model.dock.open(PREVIEW_TAB, null);
      },
    },
    {
      id: "preview.reload",
      title: "Preview: Reload",
      when: ({ preview }) => preview.state.address !== null,
      run: ({ preview }) => preview.state.address && preview.open(preview.state.address),
    },
  ],
} satisfies Contributions;
