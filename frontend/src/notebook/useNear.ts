import { type RefObject, useLayoutEffect, useState } from "react";

const EVENT = "contentvisibilityautostatechange";

/**
 * Turns true once an element with `content-visibility: auto` has come near the screen, or was
 * `wanted`. The browser watches those anyway. An IntersectionObserver for each cell slows typing.
 */
export function useNear(ref: RefObject<HTMLElement | null>, wanted = false): boolean {
  const [near, setNear] = useState(!("ContentVisibilityAutoStateChangeEvent" in window));
  if (wanted && !near) setNear(true);
  useLayoutEffect(() => {
    const element = ref.current;
    const notice = (event: Event) => {
      const { target, skipped } = event as ContentVisibilityAutoStateChangeEvent;
      if (target === element && !skipped) setNear(true);
    };
    element?.addEventListener(EVENT, notice);
    return () => element?.removeEventListener(EVENT, notice);
  }, [ref]);
  return near;
}
