import { ChevronLeft, ChevronRight, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Loaded } from "../pages/Loaded";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import type { Filters } from "./filters";
import type { Page, Pages } from "./usePages";

interface PagedProps<P> {
  pages: Pages<P>;
  what: string;
  filters: Pick<Filters<string>, "isAnySet" | "clear">;
  /** For a list that has nothing in it, even with no filter. */
  empty?: ReactNode;
  children(page: P): ReactNode;
}

export function Paged<P extends Page>({ pages, what, filters, empty, children }: PagedProps<P>) {
  function nothing() {
    if (pages.number > 1) return <EmptyState icon={SearchX} title="This page is empty now" />;
    if (!filters.isAnySet && empty) return empty;
    const clear = <Button onClick={filters.clear}>Show all</Button>;
    return <EmptyState icon={SearchX} title="Nothing matches" actions={clear} />;
  }

  return (
    <Loaded load={pages} what={what}>
      {(page) => (
        <div className="paged" aria-busy={pages.isStale}>
          {page.items.length > 0 ? (
            children(page)
          ) : (
            <div className="panel" role="status">
              {nothing()}
            </div>
          )}
          {(pages.number > 1 || page.next_cursor) && (
            // Not `disabled`, which would drop the keyboard's focus on the last page.
            <nav aria-label="Pages">
              <span className="muted" role="status">
                Page {pages.number}
              </span>
              <Button icon={ChevronLeft} aria-disabled={pages.number < 2} onClick={pages.previous}>
                Previous
              </Button>
              <Button aria-disabled={!page.next_cursor} onClick={pages.next}>
                Next
                <ChevronRight aria-hidden />
              </Button>
            </nav>
          )}
        </div>
      )}
    </Loaded>
  );
}
