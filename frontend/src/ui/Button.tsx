import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Spinner } from "./Spinner";

export interface ButtonProps extends ComponentProps<"button"> {
  variant?: "default" | "primary" | "danger" | "ghost";
  small?: boolean;
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks. Unlike `disabled`, it keeps the keyboard's focus. */
  busy?: boolean;
}

export function Button(props: ButtonProps) {
  const { variant, small, icon: Icon, busy, className, children, onClick, ...rest } = props;
  return (
    <button
      type="button"
      className={["button", variant, small && "small", className].filter(Boolean).join(" ")}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export interface IconButtonProps extends Omit<ButtonProps, "children"> {
  icon: LucideIcon;
  /** The tooltip, and the name that a screen reader speaks. */
  label: string;
}

export function IconButton({ label, className = "", ...rest }: IconButtonProps) {
  return (
    <Button
      variant="ghost"
      className={`square ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}
