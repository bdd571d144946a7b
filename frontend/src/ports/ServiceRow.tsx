import { Pencil, RotateCw, ScrollText, Trash2 } from "lucide-react";
import { useState } from "react";
import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { useBusy } from "../dashboard/useBusy";
import { IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/Dialog";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { Spinner } from "../ui/Spinner";
import { attempt } from "../ui/toasts";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { RowText } from "../workbench/SideSections";
import { deleteService, postRestart, readLog, type Service } from "./api";

export function ServiceRow({ service, onEdit }: { service: Service; onEdit(): void }) {
  const { ports, terminals } = useModel();
  const session = useSession();
  const [showsLog, setShowsLog] = useState(false);
  const [busy, whileBusy] = useBusy();
  const { name, terminal_id } = service;

  async function change(verb: string, call: typeof postRestart | typeof deleteService) {
    await attempt<unknown>(`Could not ${verb} ${name}`, () => call(session.id, name));
    await session.refresh();
    await ports.reload();
  }

  async function remove() {
    const sure = await confirm({
      title: `Remove ${name}?`,
      body: "Its processes end, and it no longer starts with the sandbox. Its files stay.",
      action: "Remove",
      danger: true,
    });
    if (sure) await whileBusy(change("remove", deleteService));
  }

  function showOutput() {
    if (!terminal_id) return setShowsLog(true);
    terminals.showService(terminal_id, name);
    focusArea("terminal");
  }

  const disabled = !session.usable;
  const items: MenuItem[] = [
    { label: "Show the log", icon: ScrollText, disabled, onSelect: () => setShowsLog(true) },
    { label: "Edit", icon: Pencil, disabled, onSelect: onEdit },
    { label: "Remove", icon: Trash2, danger: true, separated: true, onSelect: remove },
  ];
  return (
    <li className="side-row">
      <button
        type="button"
        className="row-choice"
        title={terminal_id ? "Show its terminal" : "Show its log"}
        disabled={disabled}
        onClick={showOutput}
      >
        <RowText name={name} {...describe(service)} />
      </button>
      <IconButton
        icon={RotateCw}
        label={`Restart ${name}`}
        small
        busy={busy}
        disabled={disabled}
        onClick={() => whileBusy(change("restart", postRestart))}
      />
      <MenuButton small label={`Actions for ${name}`} items={items} />
      {showsLog && <LogDialog service={service} onClose={() => setShowsLog(false)} />}
    </li>
  );
}

function describe({ state, command, exit_code, problem }: Service) {
  switch (state) {
    case "running":
      return { tone: "good", detail: `Running · ${command}` } as const;
    case "asleep":
      return { tone: "off", detail: `Asleep · ${command}` } as const;
    case "exited":
      return { tone: exit_code ? "bad" : "off", detail: `Exited with code ${exit_code}` } as const;
    case "failed":
      return { tone: "bad", detail: `Could not start. ${problem ?? ""}` } as const;
  }
}

function LogDialog({ service, onClose }: { service: Service; onClose(): void }) {
  const { session } = useModel();
  const { data, error } = useLoad(() => readLog(session.id, service.name));
  return (
    <Dialog title={`Log of ${service.name}`} className="log-dialog" onClose={onClose}>
      <p className="muted">{describe(service).detail}</p>
      {error !== undefined && (
        <p className="banner error" role="alert">
          {messageOf(error)}
        </p>
      )}
      {data === undefined && error === undefined && <Spinner label="Reading the log…" />}
      {data !== undefined && (
        <div className="service-log">
          <pre>{data || "It has printed nothing."}</pre>
        </div>
      )}
    </Dialog>
  );
}
