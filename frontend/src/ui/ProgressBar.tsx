/** How far some work has come, from 0 to 1, as a bar and a percentage. */
export function ProgressBar({ label, done }: { label: string; done: number }) {
  return (
    <span className="progress">
      <progress aria-label={label} value={done} />
      <span aria-hidden>{Math.floor(done * 100)}%</span>
    </span>
  );
}
