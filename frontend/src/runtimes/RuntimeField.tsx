import { useState } from "react";
import { SelectField } from "../ui/Field";
import { aboutOf, hasChoice, labelOf, type Runtime } from "./runtimes";

interface RuntimeFieldProps {
  runtimes: Runtime[];
  initial: string;
  /** Those that isolate less than this one are shown, but cannot be chosen. */
  least?: string;
  label?: string;
  /** What the choice applies to. */
  note?: string;
}

/** The form's field `runtime`. On a server that offers no choice there is none. */
export function RuntimeField({ runtimes, initial, least, label, note }: RuntimeFieldProps) {
  const [chosen, setChosen] = useState(initial);
  if (!hasChoice(runtimes, initial)) return null;
  const find = (wanted?: string) => runtimes.find(({ name }) => name === wanted);
  const floor = find(least)?.isolation ?? 0;
  const hint = [
    find(chosen)?.problem ?? aboutOf(chosen),
    find(chosen)?.is_emulated && "It is emulated here, so it is slow and no security boundary.",
    floor > 0 && "An admin has ruled out those that isolate less.",
    note,
  ];
  return (
    <SelectField
      label={label ?? "Runtime"}
      name="runtime"
      hint={hint.filter(Boolean).join(" ")}
      value={chosen}
      onChange={({ target }) => setChosen(target.value)}
    >
      {runtimes
        .filter(({ name, available }) => available || name === initial)
        .map(({ name, available, isolation }) => (
          <option key={name} value={name} disabled={isolation < floor}>
            {labelOf(name)}
            {!available && " (not available)"}
          </option>
        ))}
    </SelectField>
  );
}

export const runtimeIn = (form: FormData) => form.get("runtime")?.toString();
