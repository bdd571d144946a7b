import { useEffect, useEffectEvent, useState } from "react";
import { Working } from "../sharing/CopyProgress";
import { PATTERNS_HINT } from "../templates/leftOut";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { TextAreaField } from "../ui/Field";
import { Spinner } from "../ui/Spinner";
import { useStore } from "../workbench/store";
import { changeEmbed, type Disk, type Embed, republish } from "./api";
import { Draft, type Source } from "./draft";
import { EmbedForm } from "./EmbedForm";
import { PublicDisk } from "./PublicDisk";
import { FramePreview, LimitFields, OptionFields } from "./SettingsFields";
import { changesOf, type Options, type Settings, settingsOf } from "./settings";

interface PublishDialogProps {
  title: string;
  source: Source;
  /** What a new embed shows at first. */
  suggested?: Partial<Options>;
  /** The embed to republish, with what it has made public so far. */
  earlier?: { embed: Embed; disk: Disk };
  onPublished(embed: Embed): void;
  onClose(): void;
}

function patternsOf({ exclude, keep }: Disk): string {
  return [...exclude, ...keep.map((pattern) => `!${pattern}`)].join("\n");
}

/** Shows a draft of the sandbox, and publishes exactly that. */
export function PublishDialog(props: PublishDialogProps) {
  const { title, source, suggested, earlier, onPublished, onClose } = props;
  const [draft] = useState(() => new Draft(source, earlier?.embed.id));
  const { made, busy, problem } = useStore(draft);
  const [patterns, setPatterns] = useState(earlier ? patternsOf(earlier.disk) : "");
  const [typed, setTyped] = useState<Partial<Settings>>(
    earlier ? settingsOf(earlier.embed) : { ...suggested },
  );
  const make = (less = patterns) => void draft.make(less, typed.file ?? "");
  const begin = useEffectEvent(make);
  useEffect(() => {
    begin();
    return () => draft.close();
  }, [draft]);

  const failure = problem && (
    <p className="banner error" role="alert">
      {problem}
    </p>
  );
  const exclusions = (
    <>
      <TextAreaField
        label="Also leave out"
        hint={PATTERNS_HINT}
        rows={2}
        spellCheck={false}
        value={patterns}
        onChange={(event) => setPatterns(event.target.value)}
      />
      {made && (made.patterns !== patterns || problem) && (
        <Button busy={busy} onClick={() => make()}>
          Apply
        </Button>
      )}
    </>
  );

  if (!made) {
    return (
      <Dialog title={title} className="medium-dialog" onClose={onClose}>
        <p className="muted">Nothing is published until you have looked it over.</p>
        {failure || <Working label="Reading the sandbox. A large disk takes longer…" />}
        {problem && exclusions}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          {problem && (
            <Button variant="primary" onClick={() => make()}>
              Try again
            </Button>
          )}
        </DialogActions>
      </Dialog>
    );
  }

  const { embed, disk } = made;
  const lost = typed.file && !disk.shown.includes(typed.file) ? typed.file : null;
  const settings = { ...settingsOf(embed), ...typed, ...(lost && { file: "", lines: "" }) };
  const obstacle = busy ? (
    <Spinner label="Reading the sandbox again…" />
  ) : (
    failure ||
    (made.patterns !== patterns && <p className="muted">Apply what you left out first.</p>)
  );

  async function publish(id: string): Promise<Embed> {
    if (!earlier) return changeEmbed(id, { ...changesOf(settings), draft: false });
    await changeEmbed(id, changesOf(settings));
    return republish(earlier.embed.id, id);
  }

  function leaveOut(path: string) {
    // In a pattern, these would be wildcards.
    const more = `${patterns.trim()}\n${path.replace(/[[*?]/g, "[$&]")}`.trim();
    setPatterns(more);
    make(more);
  }

  return (
    <Dialog key="made" title={title} className="embed-dialog" onClose={onClose}>
      <EmbedForm
        action={earlier ? "Republish" : "Publish"}
        obstacle={obstacle}
        aside={
          <PublicDisk
            title="What becomes public"
            disk={disk}
            before={earlier?.disk}
            onLeaveOut={leaveOut}
          >
            {exclusions}
          </PublicDisk>
        }
        onSubmit={async () => onPublished(await draft.use(publish))}
        onCancel={onClose}
      >
        <FramePreview key={embed.id} embedId={embed.id} settings={settings} />
        {lost && (
          <p className="banner warning" role="status">
            {lost} is left out, gone, too large or not text, so another file is shown.
          </p>
        )}
        <OptionFields settings={settings} files={disk.shown} onChange={setTyped} />
        {!earlier && <LimitFields settings={settings} onChange={setTyped} />}
      </EmbedForm>
    </Dialog>
  );
}
