import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { messageOf } from "../api/client";
import { Button, IconButton } from "./Button";

interface DialogProps {
  title: string;
  onClose(): void;
  className?: string;
  children: ReactNode;
}

/** Modal while it is rendered. Focus starts on `[data-autofocus]`, or else the first control. */
export function Dialog({ title, onClose, className = "", children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();

  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const first = dialog?.querySelector<HTMLElement>("[data-autofocus]");
    first?.focus();
    if (first instanceof HTMLInputElement) first.select();
    // Closing, unlike removing, hands the focus back to where it was.
    return () => dialog?.close();
  }, []);

  return (
    <dialog
      ref={ref}
      className={`dialog ${className}`}
      aria-labelledby={titleId}
      onClose={(event) => event.currentTarget.open || onClose()}
    >
      <h2 id={titleId}>{title}</h2>
      {children}
      <IconButton className="dialog-close" icon={X} label="Close" small onClick={onClose} />
    </dialog>
  );
}

export function DialogActions({ children }: { children: ReactNode }) {
  return <div className="dialog-actions">{children}</div>;
}

interface FormDialogProps extends DialogProps {
  action: string;
  danger?: boolean;
  /** For a caller that shows something else in the dialog's place once it succeeds. */
  staysOpen?: boolean;
  /** The dialog closes when this succeeds. If it throws, the reason shows and the input stays. */
  onSubmit(form: FormData): Promise<unknown>;
}

export function FormDialog(props: FormDialogProps) {
  const { action, danger, staysOpen, onSubmit, children, ...dialog } = props;
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();

  async function submit(form: FormData) {
    setBusy(true);
    setProblem(undefined);
    try {
      await onSubmit(form);
      if (!staysOpen) dialog.onClose();
    } catch (error) {
      setProblem(messageOf(error));
      setBusy(false);
    }
  }

  return (
    <Dialog {...dialog}>
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) void submit(new FormData(event.currentTarget));
        }}
      >
        {children}
        {problem && (
          <p className="banner error" role="alert">
            {problem}
          </p>
        )}
        <DialogActions>
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy}>
            {action}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
