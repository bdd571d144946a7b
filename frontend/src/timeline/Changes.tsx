import { GitFork, History, RefreshCw } from "lucide-react";
import { useMemo, useState } from "react";
import { HOME, isWithin } from "../files/paths";
import { Button, IconButton } from "../ui/Button";
import { plural } from "../ui/plural";
import { forkSandbox } from "../workbench/lifecycle";
import { useModel } from "../workbench/model";
import { restoreCheckpoint } from "./actions";
import { type Change, type Checkpoint, changesSince } from "./api";
import { ChangeList } from "./ChangeList";
import { mention } from "./labels";
import { Unavailable } from "./Unavailable";
import { useComparison } from "./useComparison";

const WORTH_FILTERING = 12;

/** The user's own files come first, since a package install buries them among thousands. */
async function* homeFirst(checkpoint: Checkpoint) {
  const home: Change[] = [];
  const elsewhere: Change[] = [];
  for await (const { items, truncated } of changesSince(checkpoint)) {
    for (const change of items) (isWithin(change.path, HOME) ? home : elsewhere).push(change);
    yield { changes: [...home, ...elsewhere], truncated };
  }
}

/** What changed since a checkpoint, and what can be done with it. */
export function Changes({ checkpoint }: { checkpoint: Checkpoint }) {
  const model = useModel();
  const { data, error, reading } = useComparison(() => homeFirst(checkpoint));
  const since = `since ${mention(checkpoint)}`;

  function refresh() {
    void model.session.use();
    model.timeline.compareAgain();
  }

  return (
    <section className="changes" aria-label="Changes">
      <header>
        <h3 className="truncate" title={`Changes ${since}`}>
          {data ? plural(data.changes.length, "change") : "Changes"}{" "}
          <span className="muted">{since}</span>
        </h3>
        <IconButton icon={RefreshCw} label="Compare again" small busy={reading} onClick={refresh} />
      </header>
      <div className="changes-actions">
        <Button small icon={History} onClick={() => restoreCheckpoint(model, checkpoint)}>
          Restore
        </Button>
        {model.session.canFork && (
          <Button small icon={GitFork} onClick={() => forkSandbox(model, checkpoint.id)}>
            Fork from here
          </Button>
        )}
      </div>
      {data?.truncated && (
        <p className="banner warning">
          There was too much to compare, so some changes are missing.
        </p>
      )}
      {data ? (
        <Filtered checkpoint={checkpoint} changes={data.changes} />
      ) : (
        <Unavailable error={error} />
      )}
    </section>
  );
}

function Filtered({ checkpoint, changes }: { checkpoint: Checkpoint; changes: Change[] }) {
  const [filter, setFilter] = useState("");
  const shown = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    return changes.filter(({ path }) => path.toLowerCase().includes(wanted));
  }, [changes, filter]);
  if (changes.length === 0) return <p className="timeline-note">The disk is as it was then.</p>;
  return (
    <>
      {(filter || changes.length > WORTH_FILTERING) && (
        <input
          className="input changes-filter"
          type="search"
          aria-label="Filter the changes by path"
          placeholder="Filter by path"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      {shown.length > 0 ? (
        <ChangeList checkpoint={checkpoint} changes={shown} />
      ) : (
        <p className="timeline-note">No changed path matches.</p>
      )}
    </>
  );
}
