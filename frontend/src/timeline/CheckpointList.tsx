import { GitFork, History, MemoryStick, Pencil, Trash2 } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { forkSandbox } from "../workbench/lifecycle";
import { useModel } from "../workbench/model";
import { NameInput } from "../workbench/NameInput";
import { useStore } from "../workbench/store";
import { deleteCheckpoint, restoreCheckpoint } from "./actions";
import { type Checkpoint, renameCheckpoint } from "./api";
import { dayOf, mention, timeOf, titleOf } from "./labels";

const HOLDS = "Holds running programs";

/** Checkpoints by day. One of them is a tab stop, and the arrow keys reach the others. */
export function CheckpointList({ checkpoints }: { checkpoints: Checkpoint[] }) {
  const [focusedId, setFocusedId] = useState<string>();
  const stop = checkpoints.find(({ id }) => id === focusedId) ?? checkpoints[0];
  const days = new Map<string, Checkpoint[]>();
  for (const checkpoint of checkpoints) {
    const day = dayOf(checkpoint);
    days.set(day, [...(days.get(day) ?? []), checkpoint]);
  }
  return (
    <div className="checkpoints">
      {[...days].map(([day, taken]) => (
        <section key={day}>
          <h3>{day}</h3>
          <ol aria-label={day}>
            {taken.map((checkpoint) => (
              <Row
                key={checkpoint.id}
                checkpoint={checkpoint}
                tabIndex={checkpoint === stop ? 0 : -1}
                onFocus={() => setFocusedId(checkpoint.id)}
              />
            ))}
          </ol>
        </section>
      ))}
    </div>
  );
}

interface RowProps {
  checkpoint: Checkpoint;
  tabIndex: number;
  onFocus(): void;
}

function Row({ checkpoint, tabIndex, onFocus }: RowProps) {
  const model = useModel();
  const { session, timeline } = model;
  const chosen = useStore(timeline).chosen?.id === checkpoint.id;
  const [naming, setNaming] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  // The list of changes takes half of the panel, which may be where this row was.
  useEffect(() => {
    if (chosen) button.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  const remove = () => deleteCheckpoint(model, checkpoint);
  const forOwners: MenuItem[] = [
    { label: "Fork from here", icon: GitFork, onSelect: () => forkSandbox(model, checkpoint.id) },
    {
      label: checkpoint.kind === "named" ? "Rename" : "Name and keep",
      icon: Pencil,
      shortcut: "F2",
      onSelect: () => setNaming(true),
    },
    {
      label: "Delete",
      icon: Trash2,
      shortcut: "Del",
      danger: true,
      separated: true,
      onSelect: remove,
    },
  ];
  const items: MenuItem[] = [
    { label: "Restore", icon: History, onSelect: () => restoreCheckpoint(model, checkpoint) },
    ...(session.isOwner ? forOwners : []),
  ];

  function toggle() {
    if (!chosen) void session.use();
    timeline.choose(chosen ? null : checkpoint);
  }

  async function rename(name: string) {
    const call = () => renameCheckpoint(checkpoint, name);
    const renamed = await attempt("Could not name the checkpoint", call);
    await timeline.reload();
    return renamed !== undefined;
  }

  function stopNaming({ byKey }: { byKey: boolean }) {
    if (!byKey) return setNaming(false);
    flushSync(() => setNaming(false));
    button.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.key === "F2" && session.isOwner) setNaming(true);
    else if (event.key === "Delete" && session.isOwner) void remove();
    else if (!moveFocus(event)) return;
    event.preventDefault();
  }

  return (
    <li className="checkpoint" data-kind={checkpoint.kind} data-chosen={chosen} onFocus={onFocus}>
      {naming ? (
        <NameInput
          label="Checkpoint name"
          initial={checkpoint.name ?? ""}
          onSubmit={rename}
          onDone={stopNaming}
        />
      ) : (
        <>
          <button
            ref={button}
            type="button"
            className="checkpoint-choice"
            title={checkpoint.name ?? undefined}
            aria-pressed={chosen}
            tabIndex={tabIndex}
            onClick={toggle}
            onKeyDown={onKeyDown}
          >
            <span className="truncate">{titleOf(checkpoint)}</span>
            {checkpoint.has_memory && (
              <span className="checkpoint-memory" role="img" aria-label={HOLDS} title={HOLDS}>
                <MemoryStick size={14} aria-hidden />
              </span>
            )}
            <time dateTime={checkpoint.created_at}>{timeOf(checkpoint)}</time>
          </button>
          <MenuButton
            small
            label={`Actions for ${mention(checkpoint)}`}
            items={items}
            tabIndex={tabIndex}
          />
        </>
      )}
    </li>
  );
}

/** Returns whether the key was one that moves. */
function moveFocus({ key, currentTarget }: KeyboardEvent<HTMLElement>): boolean {
  const list = currentTarget.closest(".checkpoints");
  const rows = [...(list?.querySelectorAll<HTMLElement>(".checkpoint-choice") ?? [])];
  const at = rows.indexOf(currentTarget);
  const index = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[key];
  if (index !== undefined) rows[index]?.focus();
  return index !== undefined;
}
