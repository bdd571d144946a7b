import { Files, Globe, KeyRound } from "lucide-react";
import { lazy } from "react";
import { toggleTheme } from "../design/theme";
import { FilesPanel } from "../files/FilesPanel";
import { showDialog } from "./dialogs";
import { currentArea, focusArea, focusNextArea, onFocusRequest } from "./focus";
import { KeysDialog } from "./KeysDialog";
import { type Model, useModel } from "./model";
import type { Contributions } from "./registry";
import { SANDBOX_COMMANDS } from "./sandboxCommands";
import { SETTINGS_COMMANDS } from "./settingsCommands";
import { useStore } from "./store";
import { isNarrow } from "./width";

const isOwner = ({ session }: Model) => session.isOwner;

function toggleSide({ side }: Model): void {
  const { open, view } = side.state;
  if (open && currentArea() === "files") focusArea("editor");
  if (open) side.hide();
  else side.show(view);
}

export default {
  commands: [
    ...SANDBOX_COMMANDS,
    ...SETTINGS_COMMANDS,
    {
      id: "focus.next",
      title: "Go to the next area",
      keys: ["F6"],
      global: true,
      run: () => focusNextArea(1),
    },
    {
      id: "focus.previous",
      title: "Go to the previous area",
      keys: ["Shift+F6"],
      global: true,
      run: () => focusNextArea(-1),
    },
    {
      id: "layout.side",
      title: "Layout: Show or hide the side panel",
      keys: ["Mod+B"],
      run: toggleSide,
    },
    { id: "view.theme", title: "View: Switch between light and dark", run: toggleTheme },
    {
      id: "help.keys",
      title: "Help: Keyboard shortcuts",
      run: () => showDialog((close) => <KeysDialog onClose={close} />),
    },
  ],
  sideViews: [
    { name: "Files", icon: Files, order: 10, keys: ["Mod+Shift+E"], View: FilesPanel },
    {
      name: "Network",
      icon: Globe,
      order: 60,
      when: isOwner,
      View: lazy(() => import("../network/NetworkPanel")),
      useBadge: () => ({ count: useStore(useModel().contacts).unseen, noun: "new refusal" }),
    },
    {
      name: "Secrets",
      icon: KeyRound,
      order: 70,
      when: isOwner,
      View: lazy(() => import("../secrets/SecretsPanel")),
    },
  ],
  start({ side }) {
    onFocusRequest((area) => {
      if (area === "files" && !side.state.open) side.show(side.state.view);
      else if (area !== "files" && area !== "header" && isNarrow()) side.hide();
    });
  },
} satisfies Contributions;
