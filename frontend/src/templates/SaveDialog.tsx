import { useEffect, useState } from "react";
import { messageOf, type Schemas } from "../api/client";
import type { Sandbox } from "../dashboard/sandboxes";
import { FormDialog } from "../ui/Dialog";
import { TextAreaField } from "../ui/Field";
import { type Build, previewPublish, startBuild } from "./api";
import { BuildDialog } from "./BuildDialog";
import { choicesIn, PATTERNS_HINT, REASONS } from "./leftOut";
import { NameField } from "./NameField";
import "./templates.css";

const TYPING_PAUSE_MS = 400;

interface SaveDialogProps {
  sandbox: Sandbox;
  saveEdits?(): Promise<void>;
  onClose(): void;
}

export function SaveDialog({ sandbox, saveEdits, onClose }: SaveDialogProps) {
  const [patterns, setPatterns] = useState("");
  const [build, setBuild] = useState<Build>();

  async function save(form: FormData) {
    await saveEdits?.();
    const source = { id: sandbox.id, services: form.has("services"), ...choicesIn(patterns) };
    setBuild(await startBuild({ template: String(form.get("template")), sandbox: source }));
  }

  if (build) return <BuildDialog build={build} onClose={onClose} />;
  return (
    <FormDialog
      title="Save as template"
      className="medium-dialog"
      action="Save"
      staysOpen
      onSubmit={save}
      onClose={onClose}
    >
      <NameField
        defaultValue={sandbox.name
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join("-")}
      />
      <TextAreaField
        label="Also leave out"
        hint={PATTERNS_HINT}
        className="code-input"
        rows={2}
        spellCheck={false}
        value={patterns}
        onChange={(event) => setPatterns(event.target.value)}
      />
      <LeftOut sandboxId={sandbox.id} patterns={patterns} into="the template" />
      {sandbox.template_env_names.length > 0 && (
        <p className="field-hint">
          These variables came with its template or repository, and are kept:{" "}
          {sandbox.template_env_names.join(", ")}
        </p>
      )}
      {sandbox.services.length > 0 && (
        <label className="checkbox">
          <input type="checkbox" name="services" defaultChecked />
          Include its services: {sandbox.services.map(({ name }) => name).join(", ")}
        </label>
      )}
    </FormDialog>
  );
}

interface LeftOutProps {
  sandboxId: string;
  patterns: string;
  /** What the rest goes into. */
  into: string;
}

export function LeftOut({ sandboxId, patterns, into }: LeftOutProps) {
  const [found, setFound] = useState<Schemas["LeftOut"] | string>("Looking…");

  useEffect(() => {
    let isLatest = true;
    const look = async () => {
      const result = await previewPublish(sandboxId, choicesIn(patterns)).catch(messageOf);
      if (isLatest) setFound(result);
    };
    const timer = setTimeout(look, patterns ? TYPING_PAUSE_MS : 0);
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [sandboxId, patterns]);

  return (
    <div className="field">
      <strong>Left out</strong>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <ul className="left-out" aria-label="Left out" tabIndex={0}>
        <li>Its own variables, secrets, checkpoints and deleted files</li>
        {typeof found === "string" ? (
          <li className="muted">{found}</li>
        ) : (
          <>
            {found.items.map(({ path, reason }) => (
              <li key={path}>
                <code>{path.replace(/^\/home\/user\//, "~/")}</code>
                <span className="muted">{REASONS[reason]}</span>
              </li>
            ))}
            {found.count > found.items.length && <li>{found.count - found.items.length} more</li>}
          </>
        )}
      </ul>
      <p className="field-hint">A password in any other file goes into {into}.</p>
    </div>
  );
}
