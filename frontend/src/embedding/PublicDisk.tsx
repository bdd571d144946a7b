import { EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import { formatBytes } from "../dashboard/size";
import { displayPath, isWithin } from "../files/paths";
import { REASONS } from "../templates/leftOut";
import { IconButton } from "../ui/Button";
import { plural } from "../ui/plural";
import type { Disk } from "./api";

type Change = "New" | "Changed" | "Removed";

const TONES: Record<Change, string> = { New: "success", Changed: "accent", Removed: "warning" };

interface PublicDiskProps {
  title: string;
  disk: Disk;
  /** What is public now, if `disk` is to take its place. */
  before?: Disk;
  onLeaveOut?(path: string): void;
  children?: ReactNode;
}

function changesSince(before: Disk, disk: Disk): Map<string, Change> {
  const [had, has] = [new Set(before.paths), new Set(disk.paths)];
  const marked = (change: Change, paths: string[]) => paths.map((path) => [path, change] as const);
  return new Map([
    ...marked(
      "New",
      disk.paths.filter((path) => !had.has(path)),
    ),
    ...marked(
      "Changed",
      disk.changed.map((path) => `${disk.folder}/${path}`),
    ),
    // A list that is cut short cannot say what has gone.
    ...marked("Removed", disk.has_more_paths ? [] : before.paths.filter((path) => !has.has(path))),
  ]);
}

function summary(changes: Map<string, Change>): string {
  const counts = Object.keys(TONES).flatMap((change) => {
    const count = [...changes.values()].filter((each) => each === change).length;
    return count ? `${count} ${change.toLowerCase()}` : [];
  });
  return counts.length
    ? `${counts.join(", ")}.`
    : "no file is new or gone, and no shown file changed.";
}

export function PublicDisk({ title, disk, before, onLeaveOut, children }: PublicDiskProps) {
  const changes = before ? changesSince(before, disk) : new Map<string, Change>();
  const isHidden = (path: string) => Number(path.includes("/."));
  const inOrder = disk.paths.toSorted((a, b) => isHidden(a) - isHidden(b));
  const short = (path: string) =>
    isWithin(path, disk.folder) ? path.slice(disk.folder.length + 1) : displayPath(path);
  const count = plural(disk.paths.length, "file");
  return (
    <section className="embed-public" aria-label={title}>
      <h3>{title}</h3>
      <p className="banner warning">
        Anybody can read the whole disk: these files, and every package that is installed (
        {formatBytes(disk.size_bytes)} beyond its template).
      </p>
      {before && <p>Since last time: {summary(changes)}</p>}
      <List title={disk.has_more_paths ? `The first ${count}` : count} label="Public files">
        {[...new Set([...changes.keys(), ...inOrder])].map((path) => {
          const change = changes.get(path);
          return (
            <li key={path}>
              <code title={path}>{short(path)}</code>
              {change && <span className={`tag ${TONES[change]}`}>{change}</span>}
              {onLeaveOut && change !== "Removed" && (
                <IconButton
                  icon={EyeOff}
                  label={`Leave out ${short(path)}`}
                  small
                  // Up to a thousand stops. The keyboard has the field below.
                  tabIndex={-1}
                  onClick={() => onLeaveOut(path)}
                />
              )}
            </li>
          );
        })}
      </List>
      <Names title="Variables that readers get" names={disk.variables} />
      <Names title="Services that start" names={disk.services} />
      <List title="Left out" label="Left out">
        <li>Its own variables, secrets and checkpoints</li>
        {disk.left_out.map(({ path, reason }) => (
          <li key={path}>
            <code title={path}>{short(path)}</code>
            <span className="muted">{REASONS[reason]}</span>
          </li>
        ))}
      </List>
      {children}
    </section>
  );
}

function List({ title, label, children }: { title: string; label: string; children: ReactNode }) {
  return (
    <>
      <h4>{title}</h4>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <ul aria-label={label} tabIndex={0}>
        {children}
      </ul>
    </>
  );
}

function Names({ title, names }: { title: string; names: string[] }) {
  if (names.length === 0) return null;
  return (
    <p className="embed-names">
      <strong>{title}:</strong>
      {[...new Set(names)].map((name) => (
        <code key={name}>{name}</code>
      ))}
    </p>
  );
}
