import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type FormEvent, useId, useState } from "react";
import { messageOf } from "../api/client";
import { useBusy } from "../dashboard/useBusy";
import { IconButton } from "../ui/Button";

interface LineFormProps extends ComponentProps<"input"> {
  icon: LucideIcon;
  action: string;
  /** If it throws, the reason shows and the text stays. */
  onEnter(text: string): Promise<void>;
}

/** One input and its button. */
export function LineForm({ icon, action, onEnter, ...input }: LineFormProps) {
  const [text, setText] = useState("");
  const [problem, setProblem] = useState<string>();
  const [busy, whileBusy] = useBusy();
  const problemId = useId();

  async function submit(event: FormEvent) {
    event.preventDefault();
    if (busy || !text.trim()) return;
    try {
      await whileBusy(onEnter(text.trim()));
      setText((now) => (now === text ? "" : now));
    } catch (error) {
      // With one input, the name of the API's field says nothing.
      setProblem(messageOf(error).replace(/^[\w.]+: /, ""));
    }
  }

  return (
    <>
      <form className="side-form" onSubmit={submit}>
        <input
          {...input}
          className="input"
          autoComplete="off"
          spellCheck={false}
          aria-invalid={!!problem}
          aria-describedby={problem && problemId}
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setProblem(undefined);
          }}
        />
        <IconButton type="submit" variant="default" icon={icon} label={action} busy={busy} />
      </form>
      {problem && (
        <p id={problemId} className="side-note" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}
