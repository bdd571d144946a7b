import { LogOut, Plus, Repeat, SquareTerminal, TriangleAlert } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { focusArea, useArea } from "../workbench/focus";
import { Mounted } from "../workbench/Mounted";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { Tab, TabList } from "../workbench/Tabs";
import { closeTerminal, openTerminal } from "./actions";
import type { TerminalScreen } from "./screen";
import "./terminal.css";

export function TerminalPanel() {
  const model = useModel();
  const { usable, dozing } = useSession();
  const { open, active } = useStore(model.terminals);
  const panel = useRef<HTMLElement>(null);

  // The keys are dropped: they were meant for a shell that has ended, perhaps in another folder.
  function wakeOnKey({ key, target, currentTarget }: KeyboardEvent) {
    const typed = key.length === 1 || key === "Enter";
    if (typed && dozing && target === currentTarget) void model.session.use();
  }
  useEffect(() => {
    if (active && document.activeElement === panel.current) focusArea("terminal");
  }, [active]);

  return (
    <section
      ref={panel}
      className="panel"
      aria-label="Terminal"
      data-area="terminal"
      tabIndex={-1}
      onKeyDown={wakeOnKey}
    >
      <div className="panel-bar">
        {open.length > 0 ? (
          <TabList label="Terminals">
            {open.map((screen) => (
              <TerminalTab key={screen.id} screen={screen} active={screen === active} />
            ))}
          </TabList>
        ) : (
          <h2 className="panel-title">Terminal</h2>
        )}
        <IconButton
          icon={Plus}
          label="New terminal"
          small
          disabled={!usable}
          onClick={() => openTerminal(model)}
        />
      </div>
      {active ? (
        <TerminalView key={active.id} screen={active} />
      ) : (
        <NoTerminal panel={panel.current} />
      )}
    </section>
  );
}

function TerminalTab({ screen, active }: { screen: TerminalScreen; active: boolean }) {
  const model = useModel();
  const exited = useStore(screen).link.status === "exited";
  return (
    <Tab
      icon={screen.service ? Repeat : SquareTerminal}
      title={screen.service ? "A service. Closing its tab leaves it running." : undefined}
      name={screen.name}
      note={exited ? "exited" : undefined}
      active={active}
      onSelect={() => {
        model.terminals.activate(screen);
        focusArea("terminal");
      }}
      onClose={() => closeTerminal(model, screen)}
    />
  );
}

function TerminalView({ screen }: { screen: TerminalScreen }) {
  const model = useModel();
  const { live } = useSession();
  const { link, opened } = useStore(screen);
  useArea("terminal", opened, screen);
  return (
    <div className="panel-body" role="tabpanel" aria-label={screen.name} data-link={link.status}>
      <Mounted view={screen} />
      {link.status === "offline" && live && (
        <div className="terminal-reconnecting">
          <Spinner label="Reconnecting…" />
        </div>
      )}
      {link.status === "exited" && (
        <Notice icon={LogOut} title={`Exited with code ${link.exitCode}`}>
          <Button small onClick={() => closeTerminal(model, screen)}>
            Close
          </Button>
        </Notice>
      )}
    </div>
  );
}

function NoTerminal({ panel }: { panel: HTMLElement | null }) {
  const model = useModel();
  const { live, dozing } = useSession();
  const { loading, error } = useStore(model.terminals);
  useArea("terminal", !loading, live ? null : panel);
  if (loading) return <Spinner label="Opening a terminal…" />;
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
  const create = <Button onClick={() => openTerminal(model)}>Open a terminal</Button>;
  return <EmptyState icon={SquareTerminal} title="No terminal" actions={create} />;
}
