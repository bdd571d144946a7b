import type { ReactNode } from "react";
import { Button } from "../ui/Button";
import { Dialog, DialogActions } from "../ui/Dialog";
import { CodeBlock } from "./CodeBlock";

interface SecretDialogProps {
  title: string;
  kind: "key" | "link";
  secret: string;
  onClose(): void;
  children: ReactNode;
}

/** The only showing of something that the server keeps as a hash. */
export function SecretDialog({ title, kind, secret, onClose, children }: SecretDialogProps) {
  return (
    <Dialog title={title} className="secret-dialog" onClose={onClose}>
      <p className="muted">Copy the {kind} now. It cannot be shown again.</p>
      <CodeBlock label={kind}>{secret}</CodeBlock>
      {children}
      <DialogActions>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
