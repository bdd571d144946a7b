import { MessageSquarePlus, UnfoldVertical } from "lucide-react";
import { Fragment, type KeyboardEvent, useState } from "react";
import { plural } from "../../ui/plural";
import type { Comment } from "../api";
import { CommentForm, Comments, hasDraft } from "./Comments";
import type { Marking } from "./marking";
import type { Row } from "./rows";
import "./diff.css";

const ROWS_AT_ONCE = 1_000;
/** A shorter stretch takes hardly more room than its fold would. */
const LEAST_FOLDED = 5;
const TAGS = { added: "ins", removed: "del", same: "span", cell: "span" } as const;
const SIGNS = { added: "+", removed: "−", same: "", cell: "" };

interface DiffProps {
  desk: Marking;
  path: string;
  rows: Row[];
  comments: Comment[];
}

/** A file against the handout. A line's number opens a comment on it. */
export function Diff({ desk, path, rows, comments }: DiffProps) {
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const [writing, setWriting] = useState(() =>
    rows.flatMap(({ after }) => (after && hasDraft(desk, path, after) ? [after] : [])),
  );
  const discussed = new Set([...comments.map(({ line }) => line), ...writing]);
  const parts = fold(rows, (row) => row.isFar && !discussed.has(row.after ?? 0)).flatMap<
    Row | Row[]
  >((part) =>
    part.length < LEAST_FOLDED || unfolded.includes(part[0]?.key ?? "") ? part : [part],
  );
  const firstLine = parts.find((part) => !Array.isArray(part) && part.after);

  function stopWriting(line: number) {
    setWriting((now) => now.filter((other) => other !== line));
    // The form goes, and the keyboard's place must not go with it.
    const thread = document.activeElement?.closest(".marked-thread");
    thread?.previousElementSibling?.querySelector("button")?.focus();
  }

  return (
    <div className="marked-diff">
      {parts.slice(0, most).map((part) => {
        if (Array.isArray(part)) {
          const key = part[0]?.key ?? "";
          return (
            <Fold key={key} onClick={() => setUnfolded([...unfolded, key])}>
              {`Show ${plural(part.length, "unchanged line")}`}
            </Fold>
          );
        }
        const { key, after: line, number, cell } = part;
        const others = writing.filter((other) => other !== line);
        return (
          <Fragment key={key}>
            <Line
              row={part}
              isTabStop={part === firstLine}
              onComment={(line) => setWriting([...others, line])}
            />
            {line !== undefined && discussed.has(line) && (
              <div className="marked-thread">
                <Comments desk={desk} comments={comments.filter((each) => each.line === line)} />
                {writing.includes(line) && (
                  <CommentForm
                    desk={desk}
                    label={`Your comment on ${placeOf(part)}`}
                    path={path}
                    line={line}
                    // `line` counts through the whole notebook, which tells the student nothing.
                    opening={cell ? `Cell ${cell}, line ${number}: ` : ""}
                    onClose={() => stopWriting(line)}
                  />
                )}
              </div>
            )}
          </Fragment>
        );
      })}
      {parts.length > most && (
        <Fold onClick={() => setMost(most + ROWS_AT_ONCE)}>
          {`Show more (${plural(parts.length - most, "line")} left)`}
        </Fold>
      )}
    </div>
  );
}

/** Puts neighbours that can be folded together, and each other row by itself. */
function fold(rows: Row[], canFold: (row: Row) => boolean): Row[][] {
  const parts: Row[][] = [];
  for (const row of rows) {
    const last = parts.at(-1);
    if (last?.[0] && canFold(last[0]) && canFold(row)) last.push(row);
    else parts.push([row]);
  }
  return parts;
}

function Fold({ onClick, children }: { onClick(): void; children: string }) {
  return (
    <button type="button" className="marked-fold" onClick={onClick}>
      <UnfoldVertical size={14} aria-hidden />
      {children}
    </button>
  );
}

interface LineProps {
  row: Row;
  isTabStop: boolean;
  onComment(line: number): void;
}

const placeOf = ({ cell, number }: Row) => `line ${number}${cell ? ` of cell ${cell}` : ""}`;

function Line({ row, isTabStop, onComment }: LineProps) {
  const { kind, tokens, after, number } = row;
  const Text = TAGS[kind];
  return (
    <div className="marked-line" data-kind={kind}>
      {after ? (
        <button
          type="button"
          aria-label={`Comment on ${placeOf(row)}`}
          tabIndex={isTabStop ? 0 : -1}
          onClick={() => onComment(after)}
          onKeyDown={moveByArrows}
        >
          <MessageSquarePlus size={14} aria-hidden />
          {number}
        </button>
      ) : (
        <span />
      )}
      <span aria-hidden>{SIGNS[kind]}</span>
      <Text>
        {tokens.map(({ text, className }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line's tokens never change.
          <span key={index} className={className}>
            {text}
          </span>
        ))}
      </Text>
    </div>
  );
}

/** A file is one stop for Tab, however long it is. */
function moveByArrows(event: KeyboardEvent<HTMLElement>): void {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const diff = event.currentTarget.closest(".marked-diff");
  if (!by || !diff) return;
  event.preventDefault();
  const lines = [...diff.querySelectorAll<HTMLElement>(".marked-line > button")];
  lines[lines.indexOf(event.currentTarget) + by]?.focus();
}
