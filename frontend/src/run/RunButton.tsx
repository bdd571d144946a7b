import { ChevronDown, Play, RotateCw, Settings2, Square } from "lucide-react";
import { useEffect } from "react";
import { displayPath } from "../files/paths";
import { Button, IconButton } from "../ui/Button";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { configure, run, stop } from "./actions";
import "./run.css";

/** Lets the terminal and the file that was just opened load first. */
const SETTLE_MS = 300;

export function RunButton() {
  const model = useModel();
  const { runner, documents } = model;
  const { live, usable, canEdit } = useSession();
  const { choices, running, busy } = useStore(runner);
  const file = useStore(documents).active?.state.path;
  const { next } = runner;
  // A failure shows when Run is pressed, which asks again.
  const look = () => void (live && canEdit && runner.reload().catch(() => {}));

  // biome-ignore lint/correctness/useExhaustiveDependencies: these change what would be run.
  useEffect(() => {
    const timer = setTimeout(look, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [live, canEdit, file, running]);

  if (!canEdit) return null;
  const items: MenuItem[] = [
    ...(choices?.items ?? []).map((runnable) => ({
      label: runnable.name,
      detail: runnable.command === runnable.name ? undefined : runnable.command,
      icon: Play,
      onSelect: () => void run(model, runnable),
    })),
    {
      label: "Configure…",
      icon: Settings2,
      separated: !!next,
      onSelect: () => void configure(model),
    },
  ];
  const plan = next
    ? `${next.command}\nin ${displayPath(next.cwd)}`
    : "Say how this project is run";
  const what = running ? running.run : !choices?.problem && next?.name;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these only freshen what the buttons say.
    <div className="run-buttons" onPointerEnter={look} onFocus={look}>
      <Button
        className="run-main"
        icon={running ? Square : Play}
        title={running ? undefined : (choices?.problem ?? plan)}
        data-running={!!running}
        busy={busy}
        disabled={!usable}
        onClick={() => (running ? stop(model) : run(model))}
      >
        <span className="run-verb">{running ? "Stop" : "Run"}</span>
        {what && <span className="run-name truncate"> {what}</span>}
      </Button>
      {running && (
        <IconButton
          icon={RotateCw}
          variant="default"
          label="Run again"
          disabled={!usable}
          onClick={() => run(model)}
        />
      )}
      <MenuButton
        icon={ChevronDown}
        variant="default"
        label="Other ways to run"
        items={items}
        disabled={!usable}
      />
    </div>
  );
}
