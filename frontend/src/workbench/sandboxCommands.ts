import {
  archiveSandbox,
  deleteSandbox,
  forkSandbox,
  pauseSandbox,
  restartSandbox,
  startSandbox,
  stopSandbox,
} from "./lifecycle";
import type { Model } from "./model";
import type { Command } from "./registry";
import type { Phase } from "./session";

export const FORKABLE: Phase[] = ["running", "paused", "stopped", "archiving", "archived"];
const STARTED: Phase[] = ["running", "paused"];

function command(
  verb: string,
  run: (model: Model) => unknown,
  phases: Phase[],
  who: "isOwner" | "canEdit" | "canFork" | null,
): Command {
  return {
    id: `sandbox.${verb.toLowerCase()}`,
    title: `Sandbox: ${verb}`,
    when: ({ session }) => phases.includes(session.phase) && (!who || session[who]),
    run,
  };
}

export const SANDBOX_COMMANDS: Command[] = [
  command("Fork", forkSandbox, FORKABLE, "canFork"),
  command("Start", startSandbox, ["stopped", "archiving", "archived", "failed"], null),
  command("Resume", startSandbox, ["paused"], null),
  command("Pause", pauseSandbox, ["running"], "isOwner"),
  command("Stop", stopSandbox, STARTED, "isOwner"),
  command("Restart", restartSandbox, STARTED, "canEdit"),
  command("Archive", archiveSandbox, [...STARTED, "stopped"], "isOwner"),
  command("Delete", deleteSandbox, [...FORKABLE, "failed"], "isOwner"),
  { id: "sandbox.list", title: "Sandbox: Go to all sandboxes", run: () => location.assign("/") },
];
