import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useBusy } from "../../dashboard/useBusy";
import { RelativeTime } from "../../pages/RelativeTime";
import { Button, IconButton } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import type { Comment } from "../api";
import type { Marking } from "./marking";

/** What is typed and not yet added, which stepping to another student must not lose. */
const drafts = new Map<string, string>();

addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

const draftKey = ({ work }: Marking, path?: string, line?: number) => `${work.id}:${line}:${path}`;

export const hasDraft = (desk: Marking, path: string, line: number) =>
  drafts.has(draftKey(desk, path, line));

interface CommentsProps {
  desk: Marking;
  comments: Comment[];
  /** For those that are not shown at their place. */
  withPlace?: boolean;
}

export function Comments({ desk, comments, withPlace }: CommentsProps) {
  async function remove({ id, text }: Comment) {
    const question = { title: "Delete this comment?", body: text, action: "Delete", danger: true };
    if (await confirm(question)) await desk.deleteComment(id);
  }

  if (comments.length === 0) return null;
  return (
    <ul className="grading-comments" aria-label="Comments">
      {comments.map((comment) => {
        const { id, author, text, path, line, created_at } = comment;
        return (
          <li key={id}>
            <p className="truncate">
              <strong>{author}</strong>{" "}
              <span className="muted">
                {withPlace && path && `${path}${line ? `, line ${line}` : ""} · `}
                <RelativeTime at={created_at} />
              </span>
            </p>
            <IconButton
              small
              icon={Trash2}
              label="Delete comment"
              onClick={() => remove(comment)}
            />
            <p>{text}</p>
          </li>
        );
      })}
    </ul>
  );
}

interface CommentFormProps {
  desk: Marking;
  label: string;
  path?: string;
  line?: number;
  /** What the text starts as. */
  opening?: string;
  /** Given for a form that was opened, and that goes once it is used. */
  onClose?(): void;
}

export function CommentForm({ desk, label, path, line, opening = "", onClose }: CommentFormProps) {
  const key = draftKey(desk, path, line);
  const [wasDrafted] = useState(drafts.has(key));
  const [text, setText] = useState(drafts.get(key) ?? opening);
  const [busy, whileBusy] = useBusy();
  const isEmpty = text.trim() === opening.trim() || text.trim() === "";

  function type(typed: string) {
    setText(typed);
    if (typed.trim()) drafts.set(key, typed);
    else drafts.delete(key);
  }

  function finish() {
    type("");
    onClose?.();
  }

  async function add() {
    if (isEmpty || busy) return;
    if (await whileBusy(desk.comment({ text: text.trim(), path, line }))) finish();
  }

  return (
    <div className="field grading-comment-form">
      <textarea
        aria-label={label}
        placeholder={label}
        rows={2}
        maxLength={10_000}
        // biome-ignore lint/a11y/noAutofocus: the teacher has just asked for it.
        autoFocus={onClose && !wasDrafted}
        readOnly={busy}
        value={text}
        onFocus={({ target }) =>
          target.value === opening && target.setSelectionRange(opening.length, opening.length)
        }
        onChange={(event) => type(event.target.value)}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) void add();
          if (key !== "Escape") return;
          if (isEmpty) finish();
          currentTarget.blur();
        }}
      />
      <div className="grading-buttons">
        {onClose && (
          <Button small onClick={finish}>
            Cancel
          </Button>
        )}
        <Button small title="Ctrl+Enter" busy={busy} disabled={isEmpty} onClick={add}>
          Add comment
        </Button>
      </div>
    </div>
  );
}
