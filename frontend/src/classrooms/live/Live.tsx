import { AlarmClock, Presentation as Screen } from "lucide-react";
import { useState } from "react";
import { NoMatches } from "../../pages/NoMatches";
import { matches, SearchBox } from "../../pages/SearchBox";
import { ask } from "../../ui/ask";
import { Button } from "../../ui/Button";
import type { AssignmentProps, WorkSummary } from "../api";
import { Presentation } from "../Presentation";
import { Hands } from "./Hands";
import { PreparationNotice, PrepareDialog } from "./Preparation";
import { present } from "./Presenting";
import { isIn, STANDINGS, type Standing } from "./standing";
import { Tile } from "./Tile";
import { type ClassProps, WithStudents } from "./WithStudents";
import "./live.css";

/** More than these get one line each, so that a hundred fit on a laptop's screen. */
const MOST_ROOMY = 40;

/** Who is doing what, during a lesson. */
export function Live(props: AssignmentProps) {
  return <WithStudents {...props}>{(all) => <Class {...all} />}</WithStudents>;
}

function Class(props: ClassProps) {
  const { classroom, assignment, everyone } = props;
  const [filter, setFilter] = useState<Standing | null>(null);
  const [query, setQuery] = useState("");
  const [follows, setFollows] = useState(false);
  const found = everyone.filter(({ name, account }) => matches(query, [name, account]));
  const shown = found.filter((work) => !filter || isIn(work, filter));

  return (
    <div className="live">
      <div className="live-bar">
        <Filters everyone={everyone} chosen={filter} onChoose={setFilter} />
        <div className="live-actions">
          <SearchBox label="Find a student" value={query} onChange={setQuery} />
          <Button icon={Screen} onClick={() => present(props)}>
            Present
          </Button>
          <Button
            icon={AlarmClock}
            onClick={() =>
              ask((done) => <PrepareDialog {...props} onFollow={setFollows} onClose={done} />)
            }
          >
            Prepare class
          </Button>
        </div>
      </div>
      <Presentation {...props} />
      <PreparationNotice {...props} follows={follows} onFollow={setFollows} />
      <Hands everyone={everyone} />
      {found.length === 0 && <NoMatches query={query} onClear={() => setQuery("")} />}
      {found.length > 0 && shown.length === 0 && filter && (
        <p className="panel live-nobody muted" role="status">
          Nobody is under “{STANDINGS[filter].label}” now.
        </p>
      )}
      {shown.length > 0 && (
        <ul className="live-grid" aria-label="Students" data-dense={shown.length > MOST_ROOMY}>
          {shown.map((work) => (
            <Tile key={work.id} work={work} classroom={classroom} assignment={assignment} />
          ))}
        </ul>
      )}
    </div>
  );
}

interface FiltersProps {
  everyone: WorkSummary[];
  chosen: Standing | null;
  onChoose(standing: Standing | null): void;
}

/** They are the grid's legend too. */
function Filters({ everyone, chosen, onChoose }: FiltersProps) {
  return (
    <fieldset className="live-filters" aria-label="Show">
      <button type="button" aria-pressed={!chosen} onClick={() => onChoose(null)}>
        All <strong>{everyone.length}</strong>
      </button>
      {(Object.keys(STANDINGS) as Standing[]).map((standing) => {
        const { label, icon: Icon } = STANDINGS[standing];
        return (
          <button
            key={standing}
            type="button"
            data-standing={standing}
            aria-pressed={chosen === standing}
            onClick={() => onChoose(chosen === standing ? null : standing)}
          >
            <Icon size={14} aria-hidden />
            {label} <strong>{everyone.filter((work) => isIn(work, standing)).length}</strong>
          </button>
        );
      })}
    </fieldset>
  );
}
