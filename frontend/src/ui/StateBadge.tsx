/** A sandbox's state, as a dot and a word. */
export function StateBadge({ state }: { state: string }) {
  return (
    <span className="state-badge" data-state={state}>
      {state.charAt(0).toUpperCase() + state.slice(1)}
    </span>
  );
}
