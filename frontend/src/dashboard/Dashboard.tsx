import { CloudOff } from "lucide-react";
import { useState } from "react";
import { useLoad } from "../api/useLoad";
import { useEvents } from "../events/useEvents";
import { Loaded, SignedOut } from "../pages/Loaded";
import { NoMatches } from "../pages/NoMatches";
import { matches, SearchBox } from "../pages/SearchBox";
import { Section } from "../pages/Section";
import { listShared } from "../sharing/api";
import { usePolling } from "../ui/usePolling";
import { NewSandbox } from "./NewSandbox";
import { Quotas } from "./Quotas";
import { SandboxTable } from "./SandboxTable";
import { SharedTable } from "./SharedTable";
import { list, readLimits, type Sandbox } from "./sandboxes";
import { Welcome } from "./Welcome";

const QUOTA_POLL_MS = 15_000;

export function Dashboard() {
  const sandboxes = useLoad(list);
  const shared = useLoad(listShared);
  const limits = useLoad(readLimits);
  const feed = useEvents((event) => {
    const isShared = "id" in event && shared.data?.some(({ id }) => id === event.id);
    if (isShared || event.type === "connected" || event.type === "access.changed")
      void shared.reload();
    if (event.type !== "checkpoints.changed") void sandboxes.reload();
    void limits.reload();
  });
  // A disk fills without an event.
  usePolling(limits.reload, QUOTA_POLL_MS, Boolean(limits.data?.max_total_disk_mb));
  const [query, setQuery] = useState("");

  if (feed === "closed") return <SignedOut />;

  const sharedFound =
    shared.data?.filter((sandbox) => matches(query, searchableTexts(sandbox))) ?? [];

  function content(all: Sandbox[]) {
    if (all.length === 0 && shared.data?.length)
      return <p className="muted">You have none of your own yet.</p>;
    if (all.length === 0) return <Welcome />;
    const found = all.filter((sandbox) => matches(query, searchableTexts(sandbox)));
    if (found.length === 0 && sharedFound.length > 0)
      return <p className="muted">None of your own match.</p>;
    if (found.length === 0) return <NoMatches query={query} onClear={() => setQuery("")} />;
    return <SandboxTable all={all} found={found} onChanged={sandboxes.reload} />;
  }

  const own = (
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
  return (
    <div className="sections">
      {own}
      {(sharedFound.length > 0 || (shared.error !== undefined && !sandboxes.error)) && (
        <Section title="Shared with you" heading="h2">
          <Loaded load={shared} what="what is shared with you">
            {() => <SharedTable sandboxes={sharedFound} onChanged={shared.reload} />}
          </Loaded>
        </Section>
      )}
    </div>
  );
}

function searchableTexts({ name, id, state, template, labels, owner }: Sandbox): string[] {
  return [
    name,
    id,
    state,
    template,
    owner ?? "",
    ...Object.entries(labels).map((label) => label.join("=")),
  ];
}
