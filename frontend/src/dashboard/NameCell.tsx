import { ChevronDown, ChevronRight } from "lucide-react";
import type { CSSProperties } from "react";
import { RelativeTime } from "../pages/RelativeTime";
import { ProgressBar } from "../ui/ProgressBar";
import { plural } from "../ui/plural";
import type { TreeRow } from "./forkTree";
import { pageOf, type Sandbox } from "./sandboxes";
import "./forkTree.css";

const DOING = { archiving: "Archiving", restoring: "Waking", preparing: "Preparing" };

const atLevel = (level: number) => ({ "--level": level }) as CSSProperties;

/** A sandbox's place in the tree of forks, its name, and whatever it is waiting for. */
export function NameCell({ row, onToggle }: { row: TreeRow; onToggle(): void }) {
  const { sandbox, parent, lines, underParent, descendants, collapsed, matches } = row;
  const Chevron = collapsed ? ChevronRight : ChevronDown;
  const goingOn = lines.flatMap((goesOn, level) => (goesOn ? [level] : []));
  return (
    <div className="fork-cell" style={atLevel(lines.length)} data-matches={matches}>
      {goingOn.map((level) => (
        <span key={level} className="fork-line" style={atLevel(level)} />
      ))}
      {parent && <span className="fork-elbow" />}
      {row.indentsForks && descendants > 0 && !collapsed && <span className="fork-stem" />}
      {descendants > 0 ? (
        <button
          type="button"
          className="fork-node"
          aria-label={`Forks of ${sandbox.name}`}
          aria-expanded={!collapsed}
          onClick={onToggle}
        >
          <Chevron size={12} aria-hidden />
        </button>
      ) : (
        <span className="fork-node" />
      )}
      <div className="fork-text">
        <a className="row-title" href={pageOf(sandbox)}>
          <span className="truncate">{sandbox.name}</span>
          {collapsed && descendants > 0 && (
            <span className="tag" aria-hidden>
              {plural(descendants, "fork")}
            </span>
          )}
        </a>
        {parent && (
          <p className={underParent ? "visually-hidden" : "sandbox-note truncate"}>
            Fork of {parent.name}
          </p>
        )}
        <Notes sandbox={sandbox} />
      </div>
    </div>
  );
}

function Notes({ sandbox }: { sandbox: Sandbox }) {
  const { queue_position, progress, expires_at, problem, state } = sandbox;
  const doing = progress ? DOING[progress.doing] : "";
  return (
    <>
      {queue_position && (
        <p className="sandbox-note">Number {queue_position} in line on a full host</p>
      )}
      {progress && (
        <p className="sandbox-note sandbox-progress">
          {doing} <ProgressBar label={doing} done={progress.done} />
        </p>
      )}
      {expires_at && (
        <p className="sandbox-note">
          Lifetime ends <RelativeTime at={expires_at} />
        </p>
      )}
      {problem && (
        <p className="sandbox-problem" data-state={state}>
          {problem.detail}
        </p>
      )}
    </>
  );
}
