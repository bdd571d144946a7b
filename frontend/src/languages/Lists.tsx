import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { openFile, showFile } from "../editor/actions";
import { FileLabel } from "../files/FileLabel";
import { displayPath } from "../files/paths";
import { RowTree, type TreeRow } from "../files/RowTree";
import { EmptyState } from "../ui/EmptyState";
import { useArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import { languages, type Place, type Problem } from "./languages";
import "./lists.css";

const ICONS = { error: CircleAlert, warning: TriangleAlert, info: Info };

export function Problems() {
  const { problems } = useStore(languages);
  const places = useMemo(
    () => [...problems.keys()].sort().flatMap((path) => problems.get(path) ?? []),
    [problems],
  );
  return (
    <Places label="Problems" places={places}>
      <EmptyState icon={CircleCheck} title="No problems in the open files" />
    </Places>
  );
}

export function References() {
  return <Places label="References" places={useStore(languages).references?.places ?? []} />;
}

interface Row extends TreeRow {
  place?: Place | Problem;
  count?: number;
}

interface PlacesProps {
  label: string;
  places: (Place | Problem)[];
  /** Shown when there are none. */
  children?: ReactNode;
}

function Places({ label, places, children }: PlacesProps) {
  const model = useModel();
  const [closed, setClosed] = useState<string[]>([]);
  const [cursor, setCursor] = useState<string | null>(null);
  const section = useRef<HTMLElement>(null);
  const focus = () =>
    (section.current?.querySelector<HTMLElement>("[role=tree]") ?? section.current)?.focus();
  useArea("editor", true, { focus });
  const rows = useMemo(() => rowsOf(places, closed), [places, closed]);
  return (
    <section
      ref={section}
      className="panel places"
      aria-label={label}
      data-area="editor"
      tabIndex={-1}
    >
      {rows.length === 0 ? (
        children
      ) : (
        <RowTree<Row>
          label={label}
          rows={rows}
          cursor={cursor}
          onFocus={() => setCursor((now) => now ?? rows[1]?.id ?? null)}
          onCursor={(row) => setCursor(row?.id ?? null)}
          onExpand={({ id }, open) =>
            setClosed(open ? closed.filter((path) => path !== id) : [...closed, id])
          }
          onOpen={({ place }, stay) =>
            place && (stay ? showFile : openFile)(model, place.path, place)
          }
          menu={() => []}
        >
          {({ place, label, count }) =>
            place ? (
              <PlaceText place={place} />
            ) : (
              <>
                <FileLabel path={label} />
                <span className="tag">{count}</span>
              </>
            )
          }
        </RowTree>
      )}
    </section>
  );
}

function rowsOf(places: Place[], closed: string[]): Row[] {
  const files = new Map<string, Place[]>();
  for (const place of places) files.get(place.path)?.push(place) ?? files.set(place.path, [place]);
  return [...files].flatMap(([path, within], index): Row[] => {
    const expanded = !closed.includes(path);
    const label = displayPath(path).replace(/^~\//, "");
    const file = { id: path, label, level: 0, position: index + 1, siblings: files.size };
    const children = within.map((place, at) => ({
      id: `${at}:${path}`,
      label: `${"severity" in place ? `${place.severity}: ` : ""}${place.text}, line ${place.line}`,
      level: 1,
      position: at + 1,
      siblings: within.length,
      place,
    }));
    return [{ ...file, expanded, count: within.length }, ...(expanded ? children : [])];
  });
}

function PlaceText({ place }: { place: Place | Problem }) {
  const severity = "severity" in place ? place.severity : undefined;
  const Icon = severity && ICONS[severity];
  return (
    <>
      {Icon && <Icon size={14} data-severity={severity} aria-hidden />}
      <span className="truncate place-text" data-code={!severity} title={place.text}>
        {place.text}
      </span>
      <span className="muted place-line">
        Ln {place.line}, Col {place.column}
      </span>
    </>
  );
}
