import { type FormEvent, useState } from "react";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { type Sandbox, setFolder } from "./api";
import { useWork } from "./useWork";

const HINT = "All that viewers can read. Files such as .env, .git and .ssh in it stay hidden.";

const abbreviated = (folder: string) => folder.replace(/^\/home\/user(?=\/|$)/, "~");

export function FolderForm({ sandbox, onChanged }: { sandbox: Sandbox; onChanged(): unknown }) {
  const { busy, problem, run } = useWork();
  const [typed, setTyped] = useState<string>();

  function save(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (typed === undefined) return;
    const input = event.currentTarget.querySelector("input");
    void run(async () => {
      await setFolder(sandbox.id, typed.trim().replace(/^~(\/|$)/, "./"));
      await onChanged();
      // The button is about to go.
      input?.focus();
      setTyped(undefined);
    });
  }

  return (
    <form className="share-folder" onSubmit={save}>
      <Field
        label="Project folder"
        hint={HINT}
        value={typed ?? abbreviated(sandbox.folder)}
        spellCheck={false}
        required
        onChange={({ target }) => setTyped(target.value)}
      />
      {typed !== undefined && (
        <Button small type="submit" variant="primary" busy={busy}>
          Save the folder
        </Button>
      )}
      {problem}
    </form>
  );
}
