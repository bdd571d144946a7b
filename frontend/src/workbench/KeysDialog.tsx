import { Dialog } from "../ui/Dialog";
import { allCommands, splitTitle } from "./commands";
import { formatChord, IS_MAC, MODIFIER } from "./keys";
import { registry } from "./registry";

const CLIPBOARD = IS_MAC ? "⌘" : "Ctrl Shift";

type Sections = Record<string, Record<string, string>>;

/** Keys that belong to one view, and so are no commands. */
const HINTS: Sections = {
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

function workbenchKeys(): Sections {
  const sections: Sections = { Anywhere: {} };
  for (const command of allCommands()) {
    const [group, action] = splitTitle(command);
    const [chord] = command.keys ?? [];
    if (chord) sections[group] = { ...sections[group], [action]: formatChord(chord) };
  }
  for (const [group, hints] of [...Object.entries(HINTS), ...registry.keyHints()]) {
    sections[group] = { ...sections[group], ...hints };
  }
  return sections;
}

interface KeysDialogProps {
  title?: string;
  sections?: Sections;
  className?: string;
  onClose(): void;
}

export function KeysDialog(props: KeysDialogProps) {
  const { sections = workbenchKeys(), ...dialog } = props;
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
            {formatChord(keys)
              .split(" ")
              .map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
