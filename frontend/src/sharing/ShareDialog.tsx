import { useState } from "react";
import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { useEvents } from "../events/useEvents";
import { LeftOut } from "../templates/SaveDialog";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { readAccess, type Sandbox } from "./api";
import { FolderForm } from "./FolderForm";
import { Links } from "./Links";
import { People } from "./People";
import { ROLE_NAMES, ROLES } from "./roles";
import "./sharing.css";

interface ShareDialogProps {
  sandbox: Sandbox;
  /** Reads `sandbox` again. */
  onChanged(): Promise<void>;
  onClose(): void;
}

export function ShareDialog({ sandbox, onChanged, onClose }: ShareDialogProps) {
  const { data, error, reload } = useLoad(() => readAccess(sandbox.id));
  // Looking wakes the sandbox, so it waits until it is asked for.
  const [showsLeftOut, setShowsLeftOut] = useState(false);
  useEvents((event) => {
    const changed = event.type === "shares.changed" && event.id === sandbox.id;
    if (changed || event.type === "connected") void reload();
  });
  const parts = { sandboxId: sandbox.id, access: data, onChanged: reload };
  return (
    <Dialog title={`Share ${sandbox.name}`} className="share-dialog" onClose={onClose}>
      <div className="share-columns">
        <div className="share-main">
          {error !== undefined && (
            <div className="banner warning" role="alert">
              <p>Could not read who has access. {messageOf(error)}</p>
              <Button onClick={reload}>Try again</Button>
            </div>
          )}
          <People {...parts} />
          <Links {...parts} />
        </div>
        <div className="share-guide">
          <RoleGuide />
          <FolderForm sandbox={sandbox} onChanged={onChanged} />
          <details onToggle={({ currentTarget }) => setShowsLeftOut(currentTarget.open)}>
            <summary>What a copy leaves out</summary>
            {showsLeftOut && <LeftOut sandboxId={sandbox.id} patterns="" into="a copy" />}
          </details>
        </div>
      </div>
    </Dialog>
  );
}

function RoleGuide() {
  return (
    <dl>
      {ROLE_NAMES.map((role) => {
        const { name, icon: Icon, can } = ROLES[role];
        return (
          <div key={role}>
            <dt>
              <Icon size={14} aria-hidden />
              {name}
            </dt>
            <dd>
              {can}{" "}
              {role === "editor" && (
                <strong>
                  Can read every file and secret in it, and reach its private network.
                </strong>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
