import type { ReactNode } from "react";
import { Button } from "./Button";
import { Dialog, DialogActions } from "./Dialog";
import { createList } from "./store";

interface Question {
  title: string;
  /** What will happen, and what will be lost. */
  body: ReactNode;
  /** The verb on the button that goes ahead. */
  action: string;
  danger?: boolean;
}

const questions = createList<Question & { id: number; answer(yes: boolean): void }>();
let lastId = 0;

/** Asks in a dialog. Resolves to whether the user went ahead. */
export function confirm(question: Question): Promise<boolean> {
  const id = ++lastId;
  return new Promise((resolve) => {
    function answer(yes: boolean) {
      questions.update((all) => all.filter((other) => other.id !== id));
      resolve(yes);
    }
    questions.update((all) => [...all, { ...question, id, answer }]);
  });
}

export function Confirmations() {
  const [question] = questions.useItems();
  if (!question) return null;
  const { id, title, body, action, danger, answer } = question;
  return (
    <Dialog key={id} title={title} onClose={() => answer(false)}>
      <div className="muted">{body}</div>
      <DialogActions>
        <Button onClick={() => answer(false)}>Cancel</Button>
        <Button
          variant={danger ? "danger" : "primary"}
          data-autofocus={danger ? undefined : true}
          onClick={() => answer(true)}
        >
          {action}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
