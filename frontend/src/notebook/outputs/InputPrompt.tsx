import { type FormEvent, useLayoutEffect, useRef } from "react";
import { attempt } from "../../ui/toasts";
import { wake } from "../kernel";
import type { Notebook } from "../notebook";
import type { InputRequest } from "../protocol";

/** The line that `input()` or `getpass()` waits for. */
export function InputPrompt({ notebook, request }: { notebook: Notebook; request: InputRequest }) {
  const ref = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => {
    // Take the keyboard from this notebook, but not from someone in the middle of writing.
    const { active, editing } = notebook.selection.state;
    const writing = editing && active?.id !== request.cell && active?.state.text;
    if (ref.current?.closest(".notebook")?.matches(":focus-within") && !writing)
      ref.current.focus();
  }, [notebook, request.cell]);

  function answer(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const value = ref.current?.value ?? "";
    const form = event.currentTarget;
    void attempt("Could not send the answer", async () => {
      await wake(notebook);
      const sent = notebook.request({ type: "input", value });
      form.reset();
      await sent;
    });
  }

  return (
    <form className="output-input" onSubmit={answer}>
      <label>
        <span>{request.prompt}</span>
        <input
          ref={ref}
          className="input"
          type={request.password ? "password" : "text"}
          aria-label={request.prompt.trim() || "Input"}
          autoComplete="off"
          spellCheck={false}
        />
      </label>
      <kbd>Enter</kbd>
    </form>
  );
}
