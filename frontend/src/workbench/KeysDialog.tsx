import { Dialog } from "../ui/Dialog";
import { IS_MAC, MODIFIER } from "./keys";

const CLIPBOARD = IS_MAC ? "⌘" : "Ctrl Shift";

const SECTIONS: Record<string, Record<string, string>> = {
  Anywhere: {
    "Go to the next area": "F6",
    "Go to the previous area": "Shift F6",
    "Switch editor and terminal": "Ctrl `",
    "Close the focused tab": "Delete",
  },
  Files: {
    Open: "Enter",
    Rename: "F2",
    Delete: "Delete",
    "More actions": "Shift F10",
  },
  Timeline: {
    "Show the changes or the diff": "Enter",
    "Name a checkpoint": "F2",
    "Delete a checkpoint": "Delete",
  },
  Editor: {
    "Save now": `${MODIFIER} S`,
    "Find and replace": `${MODIFIER} F`,
    "Select the next match": `${MODIFIER} D`,
    "Comment out": `${MODIFIER} /`,
  },
  Notebook: {
    "Run and go on": "Shift Enter",
    "Edit the cell": "Enter",
    "Leave the cell": "Esc",
    "All of a notebook's keys": "H",
  },
  Terminal: {
    Copy: `${CLIPBOARD} C`,
    Paste: `${CLIPBOARD} V`,
    "Open a link": `${MODIFIER} Click`,
    "Scroll back": "Shift PageUp",
  },
  Desktop: {
    Copy: `${MODIFIER} C`,
    Paste: `${MODIFIER} V`,
    "Leave the screen": "F6",
  },
};

interface KeysDialogProps {
  title?: string;
  sections?: typeof SECTIONS;
  className?: string;
  onClose(): void;
}

export function KeysDialog(props: KeysDialogProps) {
  const { sections = SECTIONS, ...dialog } = props;
  return (
    <Dialog title="Keyboard shortcuts" className="keys-dialog" {...dialog}>
      <div className="keys-sections">
        {Object.entries(sections).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            <KeyList shortcuts={shortcuts} />
          </section>
        ))}
      </div>
    </Dialog>
  );
}

function KeyList({ shortcuts }: { shortcuts: Record<string, string> }) {
  return (
    <dl className="key-list">
      {Object.entries(shortcuts).map(([action, keys]) => (
        <div key={action}>
          <dt>{action}</dt>
          <dd>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
