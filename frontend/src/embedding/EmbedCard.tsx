import { RefreshCw, SlidersHorizontal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { RelativeTime } from "../pages/RelativeTime";
import { useWork } from "../sharing/useWork";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { toast } from "../ui/toasts";
import { changeEmbed, type Disk, deleteEmbed, type Embed, readDisk } from "./api";
import type { Source } from "./draft";
import { EditDialog } from "./EditDialog";
import { FrameLine, OtherLines } from "./Lines";
import { PublishDialog } from "./PublishDialog";
import { RecentDays, UsageNow } from "./Usage";
import "./embedding.css";

interface EmbedCardProps {
  embed: Embed;
  /** Given in its sandbox's own workbench. */
  source?: Source;
  onChanged(): Promise<void>;
}

export function EmbedCard({ embed, source, onChanged }: EmbedCardProps) {
  const { id, name, enabled, sandbox } = embed;
  const { busy, problem, run } = useWork();
  const [task, setTask] = useState<{ kind: "edit" | "republish"; disk: Disk }>();
  const Heading = source ? "h3" : "h2";
  const begin = (kind: "edit" | "republish") =>
    run(async () => setTask({ kind, disk: await readDisk(id) }));
  const close = () => setTask(undefined);
  const finish = () => onChanged().then(close);

  async function remove() {
    const sure = await confirm({
      title: `Delete the embed ${name}?`,
      body: "Pages that show it stop working, and readers’ forks end. The sandbox stays, and so do the copies that readers kept. This cannot be undone.",
      action: "Delete",
      danger: true,
    });
    if (sure) await run(() => deleteEmbed(id).then(onChanged));
  }

  function republished() {
    toast(`Republished ${name}`, { detail: "New readers get it at the same address." });
    void finish();
  }

  return (
    <article className="embed-card" aria-label={name}>
      <header>
        <div>
          <Heading>
            <a href={embed.url} target="_blank" rel="noopener">
              {name}
            </a>
          </Heading>
          <p className="muted">
            Published <RelativeTime at={embed.published_at} />
            {!sandbox && " from a sandbox that is deleted"}
            {sandbox && !source && (
              <>
                {" "}
                from <a href={`/s/${sandbox}`}>its sandbox</a>
              </>
            )}
          </p>
        </div>
        <button
          type="button"
          role="switch"
          className="button ghost embed-switch"
          aria-checked={enabled}
          aria-label="Open to readers"
          title="Switching off ends every reader’s fork, and hides the code"
          onClick={() => busy || run(() => changeEmbed(id, { enabled: !enabled }).then(onChanged))}
        >
          {enabled ? "On" : "Off"}
        </button>
        <Button icon={SlidersHorizontal} onClick={() => begin("edit")}>
          Options
        </Button>
        {sandbox && (
          <Button icon={RefreshCw} onClick={() => begin("republish")}>
            Republish
          </Button>
        )}
        <IconButton icon={Trash2} label={`Delete ${name}`} onClick={remove} />
      </header>
      {problem}
      <UsageNow embed={embed} />
      <FrameLine embed={embed} />
      <div>
        <Fold title="Code blocks and badge">
          <OtherLines embed={embed} />
        </Fold>
        <Fold title="Recent days">
          <RecentDays key={embed.forks_today + embed.refused_today} embed={embed} />
        </Fold>
      </div>
      {task?.kind === "edit" && (
        <EditDialog embed={embed} disk={task.disk} onSaved={finish} onClose={close} />
      )}
      {task?.kind === "republish" && sandbox && (
        <PublishDialog
          title={`Republish ${name}`}
          source={source ?? { sandboxId: sandbox }}
          earlier={{ embed, disk: task.disk }}
          onPublished={republished}
          onClose={close}
        />
      )}
    </article>
  );
}

/** Draws its content only while it is open. */
function Fold({ title, children }: { title: string; children: ReactNode }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <div className="form">{children}</div>}
    </details>
  );
}
