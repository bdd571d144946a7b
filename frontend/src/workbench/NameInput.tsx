import { type KeyboardEvent, useLayoutEffect, useRef } from "react";

interface NameInputProps {
  label: string;
  initial: string;
  /** How many characters start out selected. All of them, unless given. */
  selected?: number;
  /** Resolves to whether the name was taken. If it was not, the field stays for another try. */
  onSubmit(name: string): Promise<boolean>;
  /** `byKey` is false if the user left by going somewhere else, where the focus should stay. */
  onDone(outcome: { byKey: boolean; submitted: boolean }): void;
}

/** Edits a name in place. Enter or leaving the field submits it, and Escape cancels. */
export function NameInput({ label, initial, selected, onSubmit, onDone }: NameInputProps) {
  const ref = useRef<HTMLInputElement>(null);
  const finishing = useRef(false);
  const refused = useRef<string>(null);

  useLayoutEffect(() => {
    ref.current?.focus();
    ref.current?.setSelectionRange(0, selected ?? ref.current.value.length);
  }, [selected]);

  async function finish(name: string, byKey: boolean) {
    if (finishing.current) return;
    finishing.current = true;
    const skip = name === "" || name === initial || (!byKey && name === refused.current);
    const submitted = !skip && (await onSubmit(name));
    if (skip || submitted || !byKey) return onDone({ byKey, submitted });
    refused.current = name;
    finishing.current = false;
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>) {
    if (event.nativeEvent.isComposing) return;
    if (event.key !== "Enter" && event.key !== "Escape") return;
    // Or else the key would go on to press whatever gets the focus next.
    event.preventDefault();
    void finish(event.key === "Enter" ? event.currentTarget.value.trim() : "", true);
  }

  return (
    <input
      ref={ref}
      className="input name-input"
      aria-label={label}
      defaultValue={initial}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      onKeyDown={onKeyDown}
      // Switching to another window, say to copy a name, is not leaving the field.
      onBlur={(event) => document.hasFocus() && finish(event.currentTarget.value.trim(), false)}
      onClick={(event) => event.stopPropagation()}
      onContextMenu={(event) => event.stopPropagation()}
    />
  );
}
