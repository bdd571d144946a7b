import { CircleAlert, CircleCheck, type LucideIcon, X } from "lucide-react";
import { useEffect, useState } from "react";
import { hasCode, messageOf, signInUrl } from "../api/client";
import { Button, IconButton } from "./Button";
import { createList } from "./store";

type Action = { label: string } & ({ href: string; newTab?: boolean } | { onClick(): void });

interface Toast {
  title: string;
  detail?: string;
  error?: boolean;
  /** For news, which is neither a success nor an error. */
  icon?: LucideIcon;
  action?: Action;
}

const SHOWN_MS = 7_000;
const MOST_SHOWN = 4;

const toasts = createList<Toast & { id: number }>();
let lastId = 0;

/** Shows a passing notice, in place of any that says the same. An error stays until dismissed. */
export function toast(title: string, options: Omit<Toast, "title"> = {}): void {
  toasts.update((all) => {
    const others = all.filter((other) => other.title !== title || other.detail !== options.detail);
    return [...others, { id: ++lastId, title, ...options }].slice(-MOST_SHOWN);
  });
}

/** Tells the user what failed and why: `showError("Could not fork api", error)`. */
export function showError(title: string, error: unknown): void {
  const action = hasCode(error, "signed_out") ? { label: "Sign in", href: signInUrl() } : undefined;
  toast(title, { detail: messageOf(error), error: true, action });
}

/** Runs what the user asked for. If it fails, shows `failure` and why, and gives undefined. */
export async function attempt<T>(failure: string, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    showError(failure, error);
    return undefined;
  }
}

function dismiss(id: number): void {
  toasts.update((all) => all.filter((other) => other.id !== id));
}

export function Toasts() {
  return (
    <section className="toasts" aria-label="Notifications" aria-live="polite">
      {toasts.useItems().map((item) => (
        <ToastView key={item.id} {...item} />
      ))}
    </section>
  );
}

function ToastView({ id, title, detail, error, icon: Icon, action }: Toast & { id: number }) {
  const [held, setHeld] = useState(false);

  useEffect(() => {
    if (error || held) return;
    const timer = setTimeout(() => dismiss(id), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [id, error, held]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these only hold the timer.
    <div
      className={error ? "toast error" : "toast"}
      role={error ? "alert" : "status"}
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      onFocus={() => setHeld(true)}
      onBlur={() => setHeld(false)}
    >
      {Icon && <Icon className="toast-news" aria-hidden />}
      {!Icon && (error ? <CircleAlert aria-hidden /> : <CircleCheck aria-hidden />)}
      <div className="toast-text">
        <p>{title}</p>
        {detail && <p className="muted">{detail}</p>}
      </div>
      {action && <ToastAction action={action} onDone={() => dismiss(id)} />}
      <IconButton icon={X} label="Dismiss" small onClick={() => dismiss(id)} />
    </div>
  );
}

function ToastAction({ action, onDone }: { action: Action; onDone(): void }) {
  if ("href" in action) {
    return (
      <a className="button small" href={action.href} target={action.newTab ? "_blank" : undefined}>
        {action.label}
      </a>
    );
  }
  return (
    <Button
      small
      onClick={() => {
        onDone();
        action.onClick();
      }}
    >
      {action.label}
    </Button>
  );
}
