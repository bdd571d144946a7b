import {
  CirclePause,
  CircleStop,
  LoaderCircle,
  LogIn,
  type LucideIcon,
  Play,
  RotateCw,
  Trash2,
  TriangleAlert,
  WifiOff,
} from "lucide-react";
import type { ReactNode } from "react";
import { signInUrl } from "../api/client";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { startSandbox } from "./lifecycle";
import { useModel, useSession } from "./model";
import { Notice, type NoticeProps } from "./Notice";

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
  if (!description) return null;
  const { icon, title, detail, action } = description;
  return (
    <div className="phase-page" role="status">
      <EmptyState icon={icon} title={title} actions={action}>
        {detail}
      </EmptyState>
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
  const { phase, wasLive, state } = useSession();
  const reason = state.problem ?? state.sandbox?.problem?.detail;
  const editsKept = wasLive ? "New edits are kept in this browser meanwhile." : "";
  const start = (label: string) => (
    <Button
      small={wasLive}
      variant="primary"
      icon={phase === "failed" ? RotateCw : Play}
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

  switch (phase) {
    case "running":
      return null;
    case "loading":
      return { icon: LoaderCircle, title: "Opening the sandbox…" };
    case "starting":
      return { icon: LoaderCircle, title: "Starting the sandbox…" };
    case "stopping":
      return { icon: LoaderCircle, title: "Stopping the sandbox…" };
    case "stopped":
    case "archived":
      return {
        icon: CircleStop,
        title: `This sandbox is ${phase}`,
        detail: reason ?? `Its files are safe. ${editsKept}`,
        tone: reason ? "warning" : undefined,
        action: start("Start"),
      };
    case "paused":
      return {
        icon: CirclePause,
        title: "This sandbox is paused",
        detail: reason ?? `Its programs carry on when it resumes. ${editsKept}`,
        tone: "warning",
        action: start("Resume"),
      };
    case "failed":
      return {
        icon: TriangleAlert,
        title: "This sandbox failed",
        detail: reason,
        tone: "error",
        action: start("Try again"),
      };
    case "deleted":
      return {
        icon: Trash2,
        title: "This sandbox was deleted",
        detail: "Its disk is gone. Any forks of it are unharmed.",
        tone: "error",
        action: link("Back to your sandboxes", "/"),
      };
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
