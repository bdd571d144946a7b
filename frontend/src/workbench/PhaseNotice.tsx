import {
  Archive,
  CirclePause,
  CircleStop,
  Hourglass,
  LoaderCircle,
  Lock,
  LogIn,
  type LucideIcon,
  Play,
  RotateCw,
  ServerOff,
  Trash2,
  TriangleAlert,
  WifiOff,
} from "lucide-react";
import type { ReactNode } from "react";
import { signInUrl } from "../api/client";
import { wayBack } from "../classwork/wayBack";
import { BuildLog } from "../templates/BuildLog";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { ProgressBar } from "../ui/ProgressBar";
import { forkSandbox, leaveQueue, startSandbox } from "./lifecycle";
import { useModel, useSession } from "./model";
import { Notice, type NoticeProps } from "./Notice";
import { useStore } from "./store";

interface Description {
  icon: LucideIcon;
  title: string;
  detail?: string;
  tone?: NoticeProps["tone"];
  action?: ReactNode;
}

/** Fills the page while there is no work to show. */
export function PhasePage() {
  const description = useDescription();
  const { state, phase } = useSession();
  if (!description) return null;
  const setup = state.sandbox?.setup;
  const { icon, title, detail, action } = description;
  return (
    <div className="phase-page" role="status">
      <EmptyState icon={icon} title={title} actions={action}>
        {detail}
      </EmptyState>
      {setup && !setup.is_done && <BuildLog key={phase} id={setup.build_id} />}
    </div>
  );
}

/** Stands above the work while the sandbox is out of reach. */
export function PhaseBanner() {
  const description = useDescription();
  if (!description) return null;
  const { action, ...notice } = description;
  return <Notice {...notice}>{action}</Notice>;
}

function useDescription(): Description | null {
  const model = useModel();
  const { phase, wasLive, dozing, isOwner, canEdit, canUndo, state } = useSession();
  const { part, work } = useStore(model.classwork);
  const back = wayBack(model.classwork);
  const { progress, queue_position, has_memory } = state.sandbox ?? {};
  const reason = state.problem ?? state.sandbox?.problem?.detail;
  const editsKept = wasLive && canEdit ? "New edits are kept in this browser meanwhile." : "";
  const wakeHint = dozing ? "It was idle. Type or open a file to wake it." : editsKept;
  const saved = has_memory ? "Its programs are saved too, and carry on when it starts. " : "";
  const bar = (label: string) => progress && <ProgressBar label={label} done={progress.done} />;
  const start = (label: string) => (
    <Button
      small={wasLive}
      variant="primary"
      icon={label === "Try again" ? RotateCw : Play}
      onClick={() => startSandbox(model)}
    >
      {label}
    </Button>
  );
  const link = (label: string, href: string) => (
    <a className={wasLive ? "button primary small" : "button primary"} href={href}>
      {label}
    </a>
  );

  const retryOrRestore = (
    <>
      {start("Try again")}
      {canUndo && (
        <Button small={wasLive} onClick={() => model.side.show("Timeline")}>
          Open the timeline
        </Button>
      )}
    </>
  );
  if (state.sandbox?.problem?.code === "host_lost" && ["stopped", "archived"].includes(phase)) {
    return {
      icon: ServerOff,
      title: "This sandbox’s host was lost",
      detail: reason,
      tone: "warning",
      action: start("Start"),
    };
  }
  switch (phase) {
    case "running":
      return null;
    case "loading":
      return { icon: LoaderCircle, title: "Opening the sandbox…" };
    case "waiting":
      return {
        icon: Hourglass,
        title: `Number ${queue_position} in line`,
        detail: "The host is full. The sandbox starts by itself as soon as there is room.",
        action: isOwner && (
          <Button small={wasLive} onClick={() => leaveQueue(model)}>
            Cancel start
          </Button>
        ),
      };
    case "starting":
      if (progress?.doing === "preparing")
        return {
          icon: LoaderCircle,
          title: "Preparing the sandbox…",
          detail: progress.step ?? undefined,
        };
      if (progress?.doing === "archiving")
        return { icon: LoaderCircle, title: "Moving to another host…", action: bar("Moving") };
      if (progress?.doing !== "restoring")
        return { icon: LoaderCircle, title: "Starting the sandbox…" };
      return {
        icon: LoaderCircle,
        title: "Waking from the archive…",
        detail: "Its disk is on its way back to the host.",
        action: bar("Waking"),
      };
    case "restoring":
      return { icon: LoaderCircle, title: "Restoring the checkpoint…", action: bar("Restoring") };
    case "pausing":
      return { icon: LoaderCircle, title: "Pausing the sandbox…" };
    case "archiving":
      return {
        icon: LoaderCircle,
        title: "Archiving the sandbox…",
        detail: "Starting it calls this off.",
        action: (
          <>
            {bar("Archiving")}
            {start("Start")}
          </>
        ),
      };
    case "stopping":
      return { icon: LoaderCircle, title: "Stopping the sandbox…" };
    case "stopped":
      return {
        icon: CircleStop,
        title: "This sandbox is stopped",
        detail: reason ?? `Its files are safe. ${saved}${wakeHint}`,
        tone: reason ? "warning" : undefined,
        action: start("Start"),
      };
    case "archived":
      if (reason) {
        return {
          icon: TriangleAlert,
          title: "This sandbox could not wake from the archive",
          detail: reason,
          tone: "error",
          action: retryOrRestore,
        };
      }
      return {
        icon: Archive,
        title: "This sandbox is archived",
        detail: `Its files and checkpoints are safe. ${saved}${wakeHint}`,
        action: start("Wake"),
      };
    case "paused":
      return {
        icon: CirclePause,
        title: "This sandbox is paused",
        detail: reason ?? "Type or open a file, and its programs carry on.",
        tone: reason ? "warning" : undefined,
        action: start("Resume"),
      };
    case "failed":
      return {
        icon: TriangleAlert,
        title: "This sandbox failed",
        detail: reason,
        tone: "error",
        action: retryOrRestore,
      };
    case "deleted":
      return {
        icon: Trash2,
        title: "This sandbox was deleted",
        detail: "Its disk is gone. Any forks of it are unharmed.",
        tone: "error",
        action: link(back.label, back.href),
      };
    case "revoked": {
      const { owner, can_fork } = state.sandbox ?? {};
      const { hasUnsaved } = model.documents;
      let title = "You no longer have access to this sandbox";
      let why = can_fork
        ? `${owner} now lets you only fork a copy.`
        : `${owner} has stopped sharing it with you.`;
      if (part === "audience")
        [title, why] = ["The presentation has ended", "You can close this tab."];
      if (part === "visitor")
        [title, why] = ["Your visit has ended", `You can no longer see ${work?.name}’s sandbox.`];
      return {
        icon: Lock,
        title,
        detail: hasUnsaved
          ? `${why} Your unsaved text is still here: copy it before you leave.`
          : why,
        tone: "warning",
        action: (
          <>
            {can_fork && (
              <Button small={wasLive} onClick={() => forkSandbox(model)}>
                Fork your own copy
              </Button>
            )}
            {link(back.label, back.href)}
          </>
        ),
      };
    }
    case "signed_out":
      return {
        icon: LogIn,
        title: "You are signed out",
        detail: editsKept,
        tone: "warning",
        action: link("Sign in", signInUrl()),
      };
    case "offline":
      return {
        icon: WifiOff,
        title: "Connection lost",
        detail: `Reconnecting… ${editsKept}`,
        tone: "warning",
      };
  }
}
