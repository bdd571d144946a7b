import { LogOut, Plus, SquareTerminal, TriangleAlert } from "lucide-react";
import { type KeyboardEvent, use, useEffect, useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { runCommand } from "../workbench/commands";
import { focusArea, TabScope, useArea } from "../workbench/focus";
import { Mounted } from "../workbench/Mounted";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { closeTerminal, openTerminal } from "./actions";
import { FindBar } from "./FindBar";
import type { TerminalScreen } from "./screen";
import { wasHungUp } from "./terminals";
import "./terminal.css";

export function TerminalPanel({ params }: { params: { id: string } }) {
  const { terminals } = useModel();
  useStore(terminals);
  const screen = terminals.find(params.id);
  const tab = use(TabScope)?.element;
  // The keyboard stays in the tab when its terminal comes or goes.
  const hadFocus = tab?.contains(document.activeElement);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new screen matters.
  useEffect(() => {
    if (hadFocus) focusArea("terminal");
  }, [screen]);
  return screen ? <TerminalView key={screen.id} screen={screen} /> : <NoTerminal />;
}

export function TerminalActions() {
  const model = useModel();
  const { usable, canEdit } = useSession();
  if (!canEdit) return <span className="panel-title">Read-only</span>;
  return (
    <IconButton
      icon={Plus}
      label="New terminal"
      small
      disabled={!usable}
      onClick={() => openTerminal(model)}
    />
  );
}

function TerminalView({ screen }: { screen: TerminalScreen }) {
  const model = useModel();
  const { live, canEdit } = useSession();
  const { link, opened, finding } = useStore(screen);
  useArea("terminal", opened, screen);
  return (
    <div className="panel-body" role="tabpanel" aria-label={screen.name} data-link={link.status}>
      <Mounted view={screen} />
      {finding > 0 && <FindBar screen={screen} />}
      {link.status === "offline" && live && (
        <div className="terminal-reconnecting">
          <Spinner label="Reconnecting…" />
        </div>
      )}
      {link.status === "exited" && (
        <Notice
          icon={LogOut}
          title={screen.run && wasHungUp(screen) ? "Stopped" : `Exited with code ${link.exitCode}`}
        >
          {screen.run && canEdit && (
            <Button small onClick={() => runCommand(model, "run.start")}>
              Run again
            </Button>
          )}
          <Button small onClick={() => closeTerminal(model, screen)}>
            Close
          </Button>
        </Notice>
      )}
    </div>
  );
}

function NoTerminal() {
  const { session, terminals } = useModel();
  const { live, dozing } = useSession();
  const { loading } = useStore(terminals);
  const [panel, setPanel] = useState<HTMLElement | null>(null);
  useArea("terminal", !loading && panel !== null, live ? null : panel);

  // The keys are dropped: they were meant for a shell that has ended, perhaps in another folder.
  function wakeOnKey({ key, target, currentTarget }: KeyboardEvent) {
    const typed = key.length === 1 || key === "Enter";
    if (typed && dozing && target === currentTarget) void session.use();
  }

  return (
    <div
      ref={setPanel}
      className="panel-body terminal-absent"
      role="tabpanel"
      aria-label="No terminal"
      tabIndex={-1}
      onKeyDown={wakeOnKey}
    >
      <Absence />
    </div>
  );
}

function Absence() {
  const model = useModel();
  const { live, dozing, canEdit, state } = useSession();
  const { loading, error } = useStore(model.terminals);
  if (loading) return <Spinner label="Opening a terminal…" />;
  if (!live && state.sandbox?.has_memory) {
    return (
      <EmptyState icon={SquareTerminal} title="Terminals are saved">
        They come back as they were when the sandbox starts.
      </EmptyState>
    );
  }
  if (!live) {
    return (
      <EmptyState icon={SquareTerminal} title="No terminal">
        {dozing
          ? "Press Enter here to wake the sandbox and open one."
          : "One opens when the sandbox is running."}
      </EmptyState>
    );
  }
  if (error) {
    const retry = <Button onClick={() => model.terminals.sync()}>Try again</Button>;
    return (
      <EmptyState icon={TriangleAlert} title="Could not open a terminal" actions={retry}>
        {error}
      </EmptyState>
    );
  }
  if (!canEdit) {
    return (
      <EmptyState icon={SquareTerminal} title="No terminal">
        You can watch here when someone opens one.
      </EmptyState>
    );
  }
  const create = <Button onClick={() => openTerminal(model)}>Open a terminal</Button>;
  return <EmptyState icon={SquareTerminal} title="No terminal" actions={create} />;
}
