import { Archive, GitFork, LogOut, Pause, Play, RotateCw, Square, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { api, body } from "../api/client";
import { classroomPath } from "../classrooms/api";
import { useSettingsItems } from "../dashboard/useSettingsItems";
import { DesktopButton } from "../desktop/DesktopButton";
import { isMicroVm } from "../runtimes/runtimes";
import { canLeave } from "../sharing/leaving";
import { RoleTag } from "../sharing/RoleTag";
import { Button } from "../ui/Button";
import { Logo } from "../ui/Logo";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { StateBadge } from "../ui/StateBadge";
import { ThemeToggle } from "../ui/ThemeToggle";
import { runCommand } from "./commands";
import { useArea } from "./focus";
import {
  archiveSandbox,
  deleteSandbox,
  forkSandbox,
  pauseSandbox,
  restartSandbox,
  saveEdits,
  startSandbox,
  stopSandbox,
} from "./lifecycle";
import { useModel, useSession } from "./model";
import { registry } from "./registry";
import { SandboxName } from "./SandboxName";
import { BarItems } from "./StatusBar";
import { FORKABLE } from "./sandboxCommands";
import type { Phase, Sandbox } from "./session";
import { useStore } from "./store";

const OUT_OF_REACH: Phase[] = ["loading", "deleted", "revoked", "signed_out", "offline"];

export function Header() {
  const { state, phase, isOwner, canFork } = useSession();
  const { sandbox } = state;
  const { classwork } = useModel();
  const { part, classroom, work } = useStore(classwork);
  const home = classroom && part !== "presenter" ? classroom : null;
  // A teacher has a tab for each student, and their sandboxes all have one name.
  const whose = part === "visitor" ? `${work?.name}: ` : "";
  const reachable = !OUT_OF_REACH.includes(phase);
  useArea("header");
  useEffect(() => {
    if (sandbox) document.title = `${whose}${sandbox.name} · Forkyard`;
  }, [sandbox, whose]);
  return (
    <header className="workbench-header" data-area="header">
      <a className="button ghost workbench-home" href={home ? classroomPath(home.id) : "/"}>
        <Logo size={18} />
        <span className="truncate">{home?.name ?? "Sandboxes"}</span>
      </a>
      {sandbox && (
        <>
          <span className="workbench-slash" aria-hidden>
            /
          </span>
          {isOwner ? (
            <SandboxName name={sandbox.name} disabled={!reachable} />
          ) : (
            <h1 className="guest-name truncate">{sandbox.name}</h1>
          )}
          {reachable && <StateBadge state={phase} />}
          {isOwner && sandbox.parent_id && <ParentLink id={sandbox.parent_id} />}
          {sandbox.owner && reachable && !classwork.isGuest && (
            <>
              <span className="workbench-parent truncate">shared by {sandbox.owner}</span>
              <RoleTag sandbox={sandbox} />
            </>
          )}
        </>
      )}
      <div className="workbench-header-actions">
        <BarItems items={registry.headerItems()} />
        <DesktopButton />
        {canFork && phase !== "revoked" && <ForkButton disabled={!FORKABLE.includes(phase)} />}
        {sandbox && <SandboxMenu sandbox={sandbox} disabled={!reachable} />}
        <ThemeToggle />
      </div>
    </header>
  );
}

function ParentLink({ id }: { id: string }) {
  const [parent, setParent] = useState<Sandbox>();
  useEffect(() => {
    const options = { params: { path: { sandbox_id: id } } };
    // With the parent gone or out of reach, there is nothing to link to.
    body(api.GET("/api/v1/sandboxes/{sandbox_id}", options)).then(setParent, () => {});
  }, [id]);
  if (!parent) return null;
  return (
    <span className="workbench-parent truncate">
      forked from <a href={`/s/${id}`}>{parent.name}</a>
    </span>
  );
}

function ForkButton({ disabled }: { disabled: boolean }) {
  const model = useModel();
  const [busy, setBusy] = useState(false);
  const programs = isMicroVm(model.session.state.sandbox) ? " and its running programs" : "";
  return (
    <Button
      variant="primary"
      icon={GitFork}
      title={
        model.session.isOwner
          ? `Copy this sandbox, with its whole disk${programs}, into a new tab`
          : "Make a copy of your own, without the owner’s keys and history"
      }
      busy={busy}
      disabled={disabled}
      onClick={() => {
        setBusy(true);
        void forkSandbox(model).finally(() => setBusy(false));
      }}
    >
      Fork
    </Button>
  );
}

function SandboxMenu({ sandbox, disabled }: { sandbox: Sandbox; disabled: boolean }) {
  const model = useModel();
  const session = useSession();
  useStore(model.classwork);
  const busy = session.state.pending !== null;
  const started = session.phase === "running" || session.phase === "paused";
  const [settingsItems, settingsDialog] = useSettingsItems(
    sandbox,
    () => session.refresh(),
    () => saveEdits(model),
  );
  const { isOwner, canEdit } = session;
  const items: (MenuItem | false)[] = [
    session.phase === "paused"
      ? { label: "Resume", icon: Play, onSelect: () => startSandbox(model) }
      : isOwner && {
          label: "Pause",
          icon: Pause,
          disabled: !session.live,
          onSelect: () => pauseSandbox(model),
        },
    started
      ? isOwner && { label: "Stop", icon: Square, onSelect: () => stopSandbox(model) }
      : { label: "Start", icon: Play, disabled: busy, onSelect: () => startSandbox(model) },
    canEdit && {
      label: "Restart",
      icon: RotateCw,
      disabled: !started,
      onSelect: () => restartSandbox(model),
    },
    isOwner && {
      label: "Archive",
      icon: Archive,
      disabled: !started && session.phase !== "stopped",
      onSelect: () => archiveSandbox(model),
    },
    ...settingsItems,
    canLeave(model) && {
      label: "Leave",
      icon: LogOut,
      danger: true,
      separated: canEdit || !session.live,
      onSelect: () => runCommand(model, "sandbox.leave"),
    },
    isOwner && {
      label: "Delete",
      icon: Trash2,
      danger: true,
      separated: true,
      onSelect: () => deleteSandbox(model),
    },
  ];
  const offered = items.filter((item) => item !== false);
  return (
    <>
      {offered.length > 0 && (
        <MenuButton label="Sandbox actions" items={offered} disabled={disabled} />
      )}
      {settingsDialog}
    </>
  );
}
