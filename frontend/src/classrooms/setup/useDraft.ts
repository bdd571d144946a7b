import { useEffect, useState } from "react";
import type { AssignmentProps, AssignmentSetup } from "../api";
import { linesOf } from "../forms";
import { clockValue } from "../time";
import { changeAssignment } from "./api";

/** The setup as its fields hold it. */
function fieldsOf({ classroom, assignment }: AssignmentProps, setup: AssignmentSetup) {
  const { title, instructions, accepts_late, shows_scores_at_once } = assignment;
  return {
    title,
    instructions,
    accepts_late,
    shows_scores_at_once,
    due_at: clockValue(assignment.due_at, classroom.time_zone),
    hidden: setup.hidden.join("\n"),
    protected: setup.protected.join("\n"),
    manual_points: String(setup.manual_points),
    time_limit_s: String(setup.time_limit_s),
  };
}

type Fields = ReturnType<typeof fieldsOf>;
type Edits = Partial<Fields>;
type NameOf<T> = { [Name in keyof Fields]: Fields[Name] extends T ? Name : never }[keyof Fields];

const unlike = (edits: Edits, others: Edits): Edits =>
  Object.fromEntries(
    Object.entries(edits).filter(([name, value]) => others[name as keyof Fields] !== value),
  );

const ifEdited = <T>(text: string | undefined, read: (text: string) => T) =>
  text === undefined ? undefined : read(text);

/** Edits lie over the saved values, so a reload loses none and a save sends only what was edited. */
export function useDraft(props: AssignmentProps, setup: AssignmentSetup) {
  const [edits, setEdits] = useState<Edits>({});
  const saved = fieldsOf(props, setup);
  const values = { ...saved, ...edits };
  const changed = unlike(edits, saved);
  const isDirty = Object.keys(changed).length > 0;
  const set = (more: Edits) => setEdits((earlier) => ({ ...earlier, ...more }));

  useEffect(() => {
    if (!isDirty) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isDirty]);

  async function save() {
    if (!isDirty) return;
    await changeAssignment(props.assignment.id, {
      ...changed,
      due_at: ifEdited(changed.due_at, (text) => text || null),
      hidden: ifEdited(changed.hidden, linesOf),
      protected: ifEdited(changed.protected, linesOf),
      manual_points: ifEdited(changed.manual_points, Number),
      time_limit_s: ifEdited(changed.time_limit_s, Number),
    });
    await props.onChanged();
    // What was typed meanwhile stays.
    setEdits((latest) => unlike(latest, edits));
  }

  return {
    values,
    isDirty,
    save,
    discard: () => setEdits({}),
    text: (name: NameOf<string>) => ({
      value: values[name],
      onChange: (event: { target: { value: string } }) => set({ [name]: event.target.value }),
    }),
    flag: (name: NameOf<boolean>) => ({
      checked: values[name],
      onChange: (event: { target: { checked: boolean } }) => set({ [name]: event.target.checked }),
    }),
  };
}
