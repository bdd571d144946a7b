const AWAY_AFTER_MS = 5 * 60_000;

let lastInput = Date.now();

/** Calls `listener` on each sign that somebody is at the page. */
export function onAttention(listener: () => void): void {
  addEventListener("keydown", listener, true);
  addEventListener("pointerdown", listener, true);
  addEventListener("focus", listener);
}

onAttention(() => {
  lastInput = Date.now();
});

/** Work that the page starts by itself must not keep a sandbox awake for nobody. */
export function isAttended(): boolean {
  return !document.hidden && Date.now() - lastInput < AWAY_AFTER_MS;
}
