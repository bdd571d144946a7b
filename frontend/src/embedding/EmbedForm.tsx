import type { ReactNode } from "react";
import { useWork } from "../sharing/useWork";
import { Button } from "../ui/Button";
import { DialogActions } from "../ui/Dialog";

interface EmbedFormProps {
  action: string;
  /** Why the action has to wait, if it does. */
  obstacle?: ReactNode;
  /** What stands beside the preview and the fields. */
  aside: ReactNode;
  children: ReactNode;
  onSubmit(): Promise<void>;
  onCancel(): void;
}

export function EmbedForm({
  action,
  obstacle,
  aside,
  children,
  onSubmit,
  onCancel,
}: EmbedFormProps) {
  const { busy, problem, run } = useWork();
  return (
    <form
      className="embed-form"
      // Enter in a field is how people ask for a preview, and must not make anything public.
      onKeyDown={(event) => {
        if (event.key === "Enter" && event.target instanceof HTMLInputElement)
          event.preventDefault();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy && !obstacle) void run(onSubmit);
      }}
    >
      <div className="embed-main">{children}</div>
      {aside}
      <DialogActions>
        <div className="embed-form-status">{obstacle || problem}</div>
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" variant="primary" busy={busy} disabled={Boolean(obstacle)}>
          {action}
        </Button>
      </DialogActions>
    </form>
  );
}
