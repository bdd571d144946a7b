import { CloudOff } from "lucide-react";
import { useState } from "react";
import { useLoad } from "../api/useLoad";
import { useEvents } from "../events/useEvents";
import { Loaded, SignedOut } from "../pages/Loaded";
import { NoMatches } from "../pages/NoMatches";
import { matches, SearchBox } from "../pages/SearchBox";
import { Section } from "../pages/Section";
import { usePolling } from "../ui/usePolling";
import { NewSandbox } from "./NewSandbox";
import { Quotas } from "./Quotas";
import { SandboxTable } from "./SandboxTable";
import { list, readLimits, type Sandbox } from "./sandboxes";
import { Welcome } from "./Welcome";

const QUOTA_POLL_MS = 15_000;

export function Dashboard() {
  const sandboxes = useLoad(list);
  const limits = useLoad(readLimits);
  const feed = useEvents((event) => {
    if (event.type !== "checkpoints.changed") void sandboxes.reload();
    void limits.reload();
  });
  // A disk fills without an event.
  usePolling(limits.reload, QUOTA_POLL_MS, Boolean(limits.data?.max_total_disk_mb));
  const [query, setQuery] = useState("");

  if (feed === "closed") return <SignedOut />;

  function content(all: Sandbox[]) {
    if (all.length === 0) return <Welcome />;
    const found = all.filter((sandbox) => matches(query, searchableTexts(sandbox)));
    if (found.length === 0) return <NoMatches query={query} onClear={() => setQuery("")} />;
    return <SandboxTable all={all} found={found} onChanged={sandboxes.reload} />;
  }

  return (
    <Section
      title="Sandboxes"
      actions={
        <>
          {Boolean(sandboxes.data?.length) && (
            <SearchBox label="Search sandboxes" value={query} onChange={setQuery} />
          )}
          <NewSandbox />
        </>
      }
    >
      {feed === "offline" && !sandboxes.error && (
        <div className="banner warning" role="status">
          <CloudOff aria-hidden />
          <p>
            The connection to the server is lost, so this list may be out of date. Reconnecting…
          </p>
        </div>
      )}
      {limits.data && <Quotas limits={limits.data} />}
      <Loaded load={sandboxes} what="your sandboxes">
        {content}
      </Loaded>
    </Section>
  );
}

function searchableTexts({ name, id, state, template, labels }: Sandbox): string[] {
  return [name, id, state, template, ...Object.entries(labels).map((label) => label.join("="))];
}
