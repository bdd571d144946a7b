import { Pencil } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { attempt } from "../ui/toasts";
import { useModel } from "./model";
import { NameInput } from "./NameInput";

export function SandboxName({ name, disabled }: { name: string; disabled: boolean }) {
  const { session } = useModel();
  const [editing, setEditing] = useState(false);
  const button = useRef<HTMLButtonElement>(null);

  async function rename(next: string) {
    const renamed = () => session.edit({ name: next }).then(() => true);
    return (await attempt("Could not rename the sandbox", renamed)) ?? false;
  }

  function stopEditing({ byKey }: { byKey: boolean }) {
    if (!byKey) return setEditing(false);
    flushSync(() => setEditing(false));
    button.current?.focus();
  }

  return (
    <h1 className="sandbox-name">
      {editing ? (
        <NameInput label="Sandbox name" initial={name} onSubmit={rename} onDone={stopEditing} />
      ) : (
        <button
          ref={button}
          type="button"
          title="Rename"
          disabled={disabled}
          onClick={() => setEditing(true)}
        >
          <span className="truncate">{name}</span>
          <Pencil size={12} aria-hidden />
        </button>
      )}
    </h1>
  );
}
