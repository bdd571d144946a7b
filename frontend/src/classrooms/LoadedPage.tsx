import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import type { Load } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { EmptyState } from "../ui/EmptyState";

interface LoadedPageProps<T> {
  load: Load<T>;
  what: "classroom" | "assignment";
  children(data: T): ReactNode;
}

/** Like `Loaded`, for a page whose subject can go away while it is open. */
export function LoadedPage<T>({ load, what, children }: LoadedPageProps<T>) {
  if (!(load.error instanceof ApiError && load.error.status === 404))
    return (
      <Loaded load={load} what={`the ${what}`}>
        {children}
      </Loaded>
    );
  return (
    <div className="panel" role="alert">
      <EmptyState
        icon={SearchX}
        title={`This ${what} is gone`}
        actions={
          <a className="button" href="/classrooms">
            Your classrooms
          </a>
        }
      >
        It was deleted, or you were removed from the class.
      </EmptyState>
    </div>
  );
}
