import type { ComponentProps } from "react";

/** A file's tab holds the keyboard while its content loads, and hands it on here. */
function takeFocus(section: HTMLElement | null): void {
  if (section?.closest(".file-view") === document.activeElement) section?.focus();
}

/** Content that the keyboard can reach and scroll. */
export function Scroller({ label, ...rest }: ComponentProps<"section"> & { label: string }) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it.
  return <section ref={takeFocus} aria-label={label} tabIndex={0} {...rest} />;
}
