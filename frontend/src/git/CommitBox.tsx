import { Check } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { hasModifier, MODIFIER } from "../workbench/keys";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { run } from "./actions";
import { readLog } from "./api";
import type { GitStatus } from "./marks";

/** Give it the repository as its key. The message is a draft that outlasts a reload. */
export function CommitBox({ status }: { status: GitStatus }) {
  const model = useModel();
  const { storage, session } = model;
  const { busy } = useStore(model.git);
  const key = `commit:${status.repo}`;
  const [draft, setDraft] = useState(() => storage.read<string | null>(key) ?? null);
  const [amending, setAmending] = useState<string | null>(null);
  const [isMissing, setIsMissing] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  const amend = amending !== null && !status.operation;
  const message = draft ?? (amend ? amending : status.message);
  const all = !amend && !status.operation && !status.files.some(({ staged }) => staged);
  const isBlocked = status.files.some(({ conflict }) => conflict) || (all && !status.files[0]);

  function write(text: string | null) {
    setDraft(text);
    setIsMissing(false);
    if (text === null) storage.remove(key);
    else storage.write(key, text);
  }

  async function commit() {
    if (isBlocked || busy === "Committing…") return;
    if (!message.trim()) {
      setIsMissing(true);
      return field.current?.focus();
    }
    if (!(await run(model, "commit", { message, amend, all }))) return;
    write(null);
    setAmending(null);
  }

  async function chooseToAmend(wanted: boolean) {
    setAmending(wanted ? "" : null);
    if (!wanted) return;
    if (!draft) write(null);
    await session.use();
    const log = await attempt("Could not read the last commit", () =>
      readLog(session.id, status.repo, 1),
    );
    setAmending((now) => (now === null ? null : (log?.items[0]?.message ?? "")));
  }

  return (
    <div className="commit-box">
      <textarea
        ref={field}
        className="input"
        aria-label="Commit message"
        aria-invalid={isMissing}
        placeholder={`Message (${MODIFIER}+Enter commits)`}
        rows={2}
        value={message}
        onChange={(event) => write(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !hasModifier(event.nativeEvent)) return;
          event.preventDefault();
          event.stopPropagation();
          void commit();
        }}
      />
      {isMissing && (
        <p className="field-error" role="alert">
          Write a message first.
        </p>
      )}
      {amend && status.upstream && status.ahead === 0 && (
        <p className="field-hint">
          That commit is pushed already. Amending it makes the two differ.
        </p>
      )}
      <div className="commit-actions">
        <Button
          variant="primary"
          small
          icon={Check}
          disabled={isBlocked}
          busy={busy === "Committing…"}
          onClick={commit}
        >
          {amend ? "Amend commit" : all && !isBlocked ? "Commit all" : "Commit"}
        </Button>
        {status.head && !status.operation && (
          <label className="checkbox">
            <input
              type="checkbox"
              checked={amend}
              onChange={(event) => chooseToAmend(event.target.checked)}
            />
            Amend
          </label>
        )}
      </div>
    </div>
  );
}
