import { Plus } from "lucide-react";
import { useState } from "react";
import { messageOf } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { Spinner } from "../ui/Spinner";
import type { Embed } from "./api";
import type { Source } from "./draft";
import { EmbedCard } from "./EmbedCard";
import { PublishedDialog } from "./Lines";
import { PublishDialog } from "./PublishDialog";
import type { Options } from "./settings";
import { useEmbeds } from "./useEmbeds";

interface EmbedDialogProps {
  name: string;
  source: Source;
  suggested: Partial<Options>;
  onClose(): void;
}

/** A sandbox's embeds. With none yet, it goes straight to making one. */
export default function EmbedDialog({ name, source, suggested, onClose }: EmbedDialogProps) {
  const { data: embeds, error, reload } = useEmbeds(source.sandboxId);
  const [step, setStep] = useState<"list" | "new" | Embed>();
  if (embeds && !step) setStep(embeds.length ? "list" : "new");

  if (typeof step === "object") return <PublishedDialog embed={step} onClose={onClose} />;
  if (step === "new") {
    return (
      <PublishDialog
        title={`Embed ${name}`}
        source={source}
        suggested={suggested}
        onPublished={setStep}
        onClose={embeds?.length ? () => setStep("list") : onClose}
      />
    );
  }
  return (
    <Dialog title={`Embeds of ${name}`} className="wide-dialog" onClose={onClose}>
      {error !== undefined && (
        <div className="banner warning" role="alert">
          <p>Could not read its embeds. {messageOf(error)}</p>
          <Button onClick={reload}>Try again</Button>
        </div>
      )}
      {!embeds && error === undefined && <Spinner label="Loading…" />}
      {embeds?.length === 0 && <p className="muted">This sandbox has no embeds now.</p>}
      {embeds?.map((embed) => (
        <EmbedCard key={embed.id} embed={embed} source={source} onChanged={reload} />
      ))}
      {embeds && (
        <DialogActions>
          <a className="button ghost" href="/embeds">
            All your embeds
          </a>
          <Button variant="primary" icon={Plus} onClick={() => setStep("new")}>
            New embed
          </Button>
        </DialogActions>
      )}
    </Dialog>
  );
}
