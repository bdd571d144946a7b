import {
  type KeyboardEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { formatChord } from "../workbench/keys";
import { useModel } from "../workbench/model";
import type { Command } from "../workbench/registry";
import { useStore } from "../workbench/store";
import type { Choice } from "./choice";
import { commandChoices } from "./commandChoices";
import { fileChoices } from "./fileChoices";
import type { FileIndex } from "./fileIndex";
import "./palette.css";

interface PaletteProps {
  initial: string;
  /** Those that applied when it opened, with the focus still in the workbench. */
  commands: Command[];
  index: FileIndex;
  onClose(): void;
}

const PAGE_ROWS = 10;

/** Finds a file, or after ">" a command. */
export function Palette({ initial, commands, index, onClose }: PaletteProps) {
  const model = useModel();
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [text, setText] = useState(initial);
  const [position, setPosition] = useState(0);
  const [entered, setEntered] = useState(false);
  const listing = useStore(index);
  const forCommands = text.startsWith(">");
  const choices = useMemo(
    () =>
      forCommands
        ? commandChoices(model, commands, text.slice(1))
        : fileChoices(model, listing, text),
    [forCommands, model, commands, listing, text],
  );
  const selected = Math.min(position, choices.length - 1);
  const waiting = !forCommands && listing.loading;

  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.setSelectionRange(initial.length, initial.length);
  }, [initial]);
  useEffect(() => {
    if (!forCommands) void index.reload();
  }, [forCommands, index]);
  useEffect(() => {
    document.getElementById(`${id}-${selected}`)?.scrollIntoView({ block: "nearest" });
  }, [id, selected]);
  // An Enter that came before the list of files did is for the best match in that list.
  useEffect(() => {
    if (!entered || waiting) return;
    setEntered(false);
    pick(choices[selected]);
  });

  function pick(choice?: Choice) {
    if (!choice) return;
    // First, so that the focus is back where the user was.
    dialog.current?.close();
    onClose();
    choice.run();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const { key, ctrlKey, metaKey, shiftKey } = event;
    const again = (ctrlKey || metaKey) && key.toLowerCase() === "p";
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE_ROWS, PageUp: -PAGE_ROWS }[key];
    const count = Math.max(1, choices.length);
    if (key === "F1" || (again && shiftKey)) setText(">");
    else if (again && forCommands) setText("");
    else if (again || Math.abs(step ?? 0) === 1)
      setPosition((selected + (step ?? 1) + count) % count);
    else if (step) setPosition(Math.max(0, selected + step));
    else if (key === "Enter" && waiting && (choices.length === 0 || !listing.folder) && text)
      setEntered(true);
    else if (key === "Enter") pick(choices[selected]);
    else return;
    event.preventDefault();
  }

  const nothing = forCommands
    ? "No command matches."
    : waiting
      ? "Listing the files…"
      : "No file matches.";
  const partial = listing.truncated ? "Some files are missing: there are too many to list." : "";
  const note =
    (!forCommands && listing.error) ||
    (choices.length === 0 ? nothing : forCommands ? "" : partial);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Escape does what a click outside does.
    <dialog
      ref={dialog}
      className="palette"
      aria-label={forCommands ? "Command palette" : "Quick open"}
      onClose={onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
    >
      <input
        role="combobox"
        aria-label={forCommands ? "Command" : "File name"}
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
        placeholder="Type a file’s name, : for a line, or > for a command"
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          setPosition(0);
          setEntered(false);
        }}
        onKeyDown={onKeyDown}
      />
      <div
        id={id}
        role="listbox"
        aria-label="Matches"
        hidden={choices.length === 0}
        onMouseDown={(event) => event.preventDefault()}
      >
        {choices.map((choice, row) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the input takes the keys.
          // biome-ignore lint/a11y/useFocusableInteractive: and it keeps the focus.
          <div
            key={choice.key}
            id={`${id}-${row}`}
            role="option"
            aria-selected={row === selected}
            onClick={() => pick(choice)}
          >
            <Row choice={choice} />
          </div>
        ))}
      </div>
      <p role="status">{note}</p>
    </dialog>
  );
}

function Row({ choice }: { choice: Choice }) {
  const { icon: Icon, name, detail, keys, tag } = choice;
  return (
    <>
      {Icon && <Icon size={14} aria-hidden />}
      <span className="palette-name truncate">
        <Marked {...name} />
      </span>{" "}
      <span className="palette-detail truncate">{detail && <Marked {...detail} />}</span>
      {tag && <span className="palette-tag"> {tag}</span>}
      {keys && (
        <span className="palette-keys" aria-hidden>
          {formatChord(keys)
            .split(" ")
            .map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
        </span>
      )}
    </>
  );
}

function Marked({ text, hits }: Choice["name"]) {
  const runs: { start: number; text: string; hit: boolean }[] = [];
  for (let start = 0; start < text.length; start++) {
    const [last, hit] = [runs.at(-1), hits.includes(start)];
    if (last?.hit === hit) last.text += text.charAt(start);
    else runs.push({ start, text: text.charAt(start), hit });
  }
  return runs.map((run) => (run.hit ? <mark key={run.start}>{run.text}</mark> : run.text));
}
