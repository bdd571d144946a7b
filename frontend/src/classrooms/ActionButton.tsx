import { useBusy } from "../dashboard/useBusy";
import { Button, type ButtonProps } from "../ui/Button";
import { attempt } from "../ui/toasts";

interface ActionButtonProps extends ButtonProps {
  /** Shown, with the cause, if `run` throws: "Could not publish". */
  failure: string;
  run(): Promise<unknown>;
}

/** Ignores clicks until its work is done. */
export function ActionButton({ failure, run, ...button }: ActionButtonProps) {
  const [busy, whileBusy] = useBusy();
  return <Button {...button} busy={busy} onClick={() => whileBusy(attempt(failure, run))} />;
}
