import { type KeyboardEvent, type ReactNode, Suspense, useEffect, useId, useState } from "react";
import { Spinner } from "../ui/Spinner";

export interface Tab {
  /** Its name in the address: `?tab=people`. */
  id: string;
  label: string;
  content: ReactNode;
  /** Stays in the page while another tab shows, so that what was typed is not lost. */
  isKept?: boolean;
}

const tabInAddress = () => new URLSearchParams(location.search).get("tab");

/** Goes to a tab of this page, as a step in the browser's history. */
export function showTab(id: string): void {
  if (id === tabInAddress()) return;
  history.pushState(null, "", `?tab=${id}`);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The page's one row of tabs. The first shows if the address names none. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  const [named, setNamed] = useState(tabInAddress);
  const prefix = useId();
  const shown = tabs.find((tab) => tab.id === named) ?? tabs[0];

  useEffect(() => {
    const follow = () => setNamed(tabInAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  function onKeyDown(event: KeyboardEvent, from: number) {
    const index = { ArrowRight: from + 1, ArrowLeft: from - 1, Home: 0, End: -1 }[event.key];
    const next = index === undefined || event.altKey ? undefined : tabs.at(index % tabs.length);
    if (!next) return;
    event.preventDefault();
    showTab(next.id);
    document.getElementById(prefix + next.id)?.focus();
  }

  return (
    <>
      <div className="page-tabs" role="tablist" aria-label={label}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={prefix + tab.id}
            type="button"
            role="tab"
            aria-selected={tab === shown}
            tabIndex={tab === shown ? 0 : -1}
            onClick={() => showTab(tab.id)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      {tabs
        .filter((tab) => tab === shown || tab.isKept)
        .map((tab) => (
          <div
            key={tab.id}
            role="tabpanel"
            aria-labelledby={prefix + tab.id}
            hidden={tab !== shown}
          >
            <Suspense fallback={<Spinner label="Loading…" />}>{tab.content}</Suspense>
          </div>
        ))}
    </>
  );
}
