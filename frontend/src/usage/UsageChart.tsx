/** Both run from 0 to 1. */
interface Point {
  x: number;
  y: number;
}

/** Samples further apart than this have a sleep between them, which is left blank. */
const WIDEST_STEP = 0.04;

export function UsageChart({ points }: { points: Point[] }) {
  return (
    <svg className="usage-chart" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
      {unbrokenRuns(points).map((run) => {
        const line = run.map(({ x, y }) => `${x},${1 - y}`).join(" ");
        return (
          <g key={run[0]?.x}>
            <polygon points={`${run[0]?.x},1 ${line} ${run.at(-1)?.x},1`} />
            <polyline points={line} />
          </g>
        );
      })}
    </svg>
  );
}

function unbrokenRuns(points: Point[]): Point[][] {
  const runs: Point[][] = [];
  for (const point of points) {
    const run = runs.at(-1);
    const previous = run?.at(-1);
    if (run && previous && Math.abs(previous.x - point.x) <= WIDEST_STEP) run.push(point);
    else runs.push([point]);
  }
  return runs;
}
