import { type ReactNode, Suspense } from "react";
import { flushSync } from "react-dom";
import { createList } from "../ui/store";

type Draw = (close: () => void) => ReactNode;

const dialogs = createList<{ id: number; draw: Draw }>();
let lastId = 0;

/** Shows a dialog from a command: `showDialog((close) => <Mine onClose={close} />)`. */
export function showDialog(draw: Draw): void {
  // At once, so that the keys typed next go to the dialog.
  flushSync(() => dialogs.update((all) => [...all, { id: ++lastId, draw }]));
}

export function Dialogs() {
  return dialogs
    .useItems()
    .map(({ id, draw }) => (
      <Suspense key={id}>
        {draw(() => dialogs.update((all) => all.filter((other) => other.id !== id)))}
      </Suspense>
    ));
}
