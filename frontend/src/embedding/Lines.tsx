import { CodeBlock } from "../pages/CodeBlock";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import type { Embed } from "./api";

export function FrameLine({ embed }: { embed: Embed }) {
  return <CodeBlock label="embed’s line">{embed.html}</CodeBlock>;
}

export function OtherLines({ embed }: { embed: Embed }) {
  return (
    <>
      <div className="field">
        <p>
          <strong>Runnable code blocks.</strong> Gives the code blocks of a page a Run button.
        </p>
        <CodeBlock label="script’s line">{embed.script}</CodeBlock>
      </div>
      <div className="field">
        <p className="embed-badge">
          <span>
            <strong>Badge.</strong> Markdown for a link that makes a reader their own copy.
          </span>
          <img src="/badge.svg" alt="Open in Forkyard" width={132} height={20} />
        </p>
        <CodeBlock label="badge">{embed.badge}</CodeBlock>
      </div>
    </>
  );
}

export function PublishedDialog({ embed, onClose }: { embed: Embed; onClose(): void }) {
  return (
    <Dialog title={`${embed.name} is published`} className="wide-dialog" onClose={onClose}>
      <div className="field">
        <p>
          <strong>Paste this line into your page.</strong> Each reader gets a private fork.
        </p>
        <FrameLine embed={embed} />
      </div>
      <OtherLines embed={embed} />
      <DialogActions>
        <a className="button" href={embed.url} target="_blank" rel="noopener">
          Open as a reader
        </a>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
