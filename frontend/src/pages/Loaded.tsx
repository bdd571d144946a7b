import { CloudOff, LogIn, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode, messageOf, signInUrl } from "../api/client";
import type { Load } from "../api/useLoad";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";

interface LoadedProps<T> {
  load: Load<T>;
  /** Completes "Loading …" and "Could not load …". */
  what: string;
  children(data: T): ReactNode;
}

/** Draws what was loaded, or says that it is loading or why it failed. */
export function Loaded<T>({ load, what, children }: LoadedProps<T>) {
  const { data, error, reload } = load;
  const retry = <Button onClick={reload}>Try again</Button>;

  if (hasCode(error, "signed_out")) return <SignedOut />;
  if (data !== undefined) {
    return (
      <>
        {error !== undefined && (
          <div className="banner warning" role="status">
            <p>This may be out of date. {messageOf(error)}</p>
            {retry}
          </div>
        )}
        {children(data)}
      </>
    );
  }
  if (error === undefined) return <Skeleton label={`Loading ${what}`} />;
  return (
    <div className="panel" role="alert">
      <EmptyState
        icon={hasCode(error, "offline") ? CloudOff : TriangleAlert}
        title={`Could not load ${what}`}
        actions={retry}
      >
        {messageOf(error)}
      </EmptyState>
    </div>
  );
}

function Skeleton({ label }: { label: string }) {
  return (
    <div className="panel skeleton" role="status" aria-label={label}>
      <div />
      <div />
      <div />
    </div>
  );
}

export function SignedOut() {
  const signIn = (
    <a className="button primary" href={signInUrl()}>
      Sign in
    </a>
  );
  return (
    <div className="panel" role="alert">
      <EmptyState icon={LogIn} title="You are signed out" actions={signIn}>
        Your sandboxes are as you left them.
      </EmptyState>
    </div>
  );
}
