import {
  Archive,
  ExternalLink,
  GitFork,
  LoaderCircle,
  Pause,
  Pencil,
  Play,
  Square,
  Trash2,
  UserPlus,
} from "lucide-react";
import { useState } from "react";
import { ShareDialog } from "../sharing/ShareDialog";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { attempt, toast } from "../ui/toasts";
import {
  archive,
  fork,
  pageOf,
  pause,
  remove,
  rename,
  type Sandbox,
  start,
  stop,
} from "./sandboxes";
import { useBusy } from "./useBusy";
import { useSettingsItems } from "./useSettingsItems";

interface SandboxActionsProps {
  sandbox: Sandbox;
  onChanged(): Promise<void>;
}

export function SandboxActions({ sandbox, onChanged }: SandboxActionsProps) {
  const { name, state } = sandbox;
  const [renaming, setRenaming] = useState(false);
  const [sharing, setSharing] = useState(false);
  const [busy, whileBusy] = useBusy();
  const [settingsItems, settingsDialog] = useSettingsItems(sandbox, onChanged);

  // The feed reports each change too, but it may be down while requests still get through.
  const act = (verb: string, action: (sandbox: Sandbox) => Promise<unknown>) =>
    whileBusy(attempt(`Could not ${verb} ${name}`, () => action(sandbox)).then(onChanged));

  async function askAndDelete() {
    const sure = await confirm({
      title: `Delete ${name}?`,
      body: "Its processes end and its files are gone for good. Its forks are not affected.",
      action: "Delete",
      danger: true,
    });
    if (sure) await act("delete", remove);
  }

  const awake = state === "running" || state === "starting";
  const onFork = () => act("fork", forkAndAnnounce);
  const items: MenuItem[] = [
    { label: "Open in a new tab", icon: ExternalLink, onSelect: () => open(pageOf(sandbox)) },
    { label: "Rename", icon: Pencil, onSelect: () => setRenaming(true) },
    { label: "Share", icon: UserPlus, onSelect: () => setSharing(true) },
    { label: "Fork", icon: GitFork, disabled: state === "failed", onSelect: onFork },
    {
      label: state === "paused" ? "Resume" : "Start",
      icon: Play,
      separated: true,
      disabled: awake,
      onSelect: () => act("start", start),
    },
    {
      label: "Pause",
      icon: Pause,
      disabled: state !== "running",
      onSelect: () => act("pause", pause),
    },
    {
      label: sandbox.queue_position ? "Cancel start" : "Stop",
      icon: Square,
      disabled: !awake && state !== "paused",
      onSelect: () => act("stop", stop),
    },
    {
      label: "Archive",
      icon: Archive,
      disabled: state === "archived" || sandbox.progress !== null,
      onSelect: () => act("archive", archive),
    },
    ...settingsItems,
    { label: "Delete", icon: Trash2, danger: true, separated: true, onSelect: askAndDelete },
  ];

  return (
    <>
      {state !== "failed" && (
        <Button
          className="optional"
          variant="ghost"
          icon={GitFork}
          aria-label={`Fork ${name}`}
          onClick={busy ? undefined : onFork}
        >
          Fork
        </Button>
      )}
      <MenuButton
        label={`Actions for ${name}`}
        items={items}
        icon={busy ? LoaderCircle : undefined}
        className={busy ? "working" : undefined}
      />
      {settingsDialog}
      {sharing && (
        <ShareDialog sandbox={sandbox} onChanged={onChanged} onClose={() => setSharing(false)} />
      )}
      {renaming && (
        <FormDialog
          title="Rename sandbox"
          action="Rename"
          onSubmit={(form) => rename(sandbox, String(form.get("name"))).then(onChanged)}
          onClose={() => setRenaming(false)}
        >
          <Field label="Name" name="name" defaultValue={name} data-autofocus required />
        </FormDialog>
      )}
    </>
  );
}

async function forkAndAnnounce(source: Sandbox): Promise<void> {
  const copy = await fork(source);
  if (copy) toast(`Forked as ${copy.name}`, { action: { label: "Open", href: pageOf(copy) } });
}
