import { createContext, use, useEffect, useEffectEvent } from "react";
import { Store, useStore } from "./store";

/** The parts of the page that F6 steps through. Each marks its element with `data-area`. */
const AREAS = [
  "header",
  "files",
  "editor",
  "terminal",
  "assignment",
  "preview",
  "desktop",
] as const;
export type Area = (typeof AREAS)[number];

class FocusRequest extends Store<{ area: Area | null }> {
  set(area: Area | null): void {
    this.update({ area });
  }
}

const CONTROL = ":is(a[href], button:enabled, input:checked):not([tabindex='-1'])";
const request = new FocusRequest({ area: null });
// A request that is still waiting must not pull the user out of wherever they went meanwhile.
addEventListener("focusin", () => request.set(null));

/** What a view in a tab knows of it. Of an area's tabs, the one that `leads` takes the keyboard. */
export const TabScope = createContext<{
  visible: boolean;
  leads: boolean;
  element: HTMLElement;
} | null>(null);

export function onFocusRequest(listener: (area: Area) => void): void {
  request.subscribe(() => request.state.area && listener(request.state.area));
}

/** Gives the keyboard to an area, as soon as its content has loaded. */
export function focusArea(area: Area): void {
  request.set(area);
}

export function currentArea(): Area | undefined {
  const name = document.activeElement?.closest<HTMLElement>("[data-area]")?.dataset.area;
  return AREAS.find((area) => area === name);
}

export function focusNextArea(step: 1 | -1): void {
  const shown = AREAS.filter((area) =>
    document.querySelector(`[data-area="${area}"]:not([data-visible="false"], [data-visible] *)`),
  );
  const index = shown.indexOf(currentArea() ?? "header");
  request.set(shown.at((index + step) % shown.length) ?? null);
}

/** Answers `focusArea` once `ready`: with `content` if given, or else the area's first control. */
export function useArea(area: Area, ready = true, content?: { focus(): void } | null): void {
  const tab = use(TabScope);
  const wanted = useStore(request).area === area && (tab?.leads ?? true);
  const focus = useEffectEvent(() => {
    const element = (tab?.element ?? document).querySelector<HTMLElement>(`[data-area="${area}"]`);
    const control = (within: string) => element?.querySelector<HTMLElement>(`${within} ${CONTROL}`);
    (content ?? control(".empty-state") ?? control(":scope") ?? element)?.focus();
  });
  useEffect(() => {
    if (!wanted || !ready) return;
    request.set(null);
    focus();
  }, [wanted, ready]);
}
