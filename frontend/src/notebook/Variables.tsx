import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { hasCode, messageOf } from "../api/client";
import { IconButton } from "../ui/Button";
import { Spinner } from "../ui/Spinner";
import { useStore } from "../workbench/store";
import { LOST } from "./link";
import type { Notebook } from "./notebook";
import type { Status, Variable } from "./protocol";

/** The kernel's variables, read again whenever it has finished running. */
export function Variables({ notebook, status }: { notebook: Notebook; status: Status }) {
  const { connected, runs } = useStore(notebook);
  const [found, setFound] = useState<Variable[] | string>();
  const { state } = status.kernel;
  const alive = state === "idle" || state === "busy";
  const working = status.running !== null || status.queued.length > 0;

  // biome-ignore lint/correctness/useExhaustiveDependencies: a quick run shows only in `runs`.
  useEffect(() => {
    if (!alive) setFound(undefined);
    if (!connected || !alive || working) return;
    let wanted = true;
    notebook.request({ type: "variables" }).then(
      ({ items }) => wanted && setFound(items),
      (error) => wanted && !hasCode(error, "kernel_busy", LOST) && setFound(messageOf(error)),
    );
    return () => {
      wanted = false;
    };
  }, [notebook, connected, alive, working, runs]);

  function content() {
    if (typeof found === "string") return <p>{found}</p>;
    if (!found && working) return <p>They show when the kernel has finished.</p>;
    if (!found && alive && connected) return null;
    if (!found?.length) return <p>No variables yet. Run a cell that sets one.</p>;
    return (
      <dl tabIndex={0}>
        {found.map(({ name, type, size, value }) => (
          <div key={name}>
            <dt>
              <span className="truncate">{name}</span>
              <span className="variable-type truncate">{size ? `${type} · ${size}` : type}</span>
            </dt>
            <dd className="truncate" title={value}>
              {value}
            </dd>
          </div>
        ))}
      </dl>
    );
  }

  return (
    <aside className="notebook-variables" aria-label="Variables">
      <header>
        <h2 className="panel-title">Variables</h2>
        {working && connected && <Spinner />}
        <IconButton
          small
          icon={X}
          label="Close the variables"
          onClick={() => {
            notebook.show({ variables: false });
            notebook.selection.refocus();
          }}
        />
      </header>
      {content()}
    </aside>
  );
}
