import { Circle, CircleCheck, CircleX, EyeOff, PenLine, TimerOff } from "lucide-react";
import type { TestMark } from "../classrooms/api";
import "./feedback.css";

/** The key of the points that the teacher gives by hand. */
export const MANUAL = "manual";

export type ShownTest = Omit<TestMark, "is_overridden"> & { is_overridden?: boolean };

const OUTCOMES = {
  passed: [CircleCheck, "Passed"],
  failed: [CircleX, "Failed"],
  timed_out: [TimerOff, "Took too long"],
  not_run: [Circle, "Did not run"],
} as const;

export const formatPoints = (points: number) =>
  points.toLocaleString(undefined, { maximumFractionDigits: 2 });

export function TestList({ label, tests }: { label: string; tests: ShownTest[] }) {
  return (
    <ul className="test-list" aria-label={label}>
      {tests.map((test) => (
        <Test key={test.key} test={test} />
      ))}
    </ul>
  );
}

function Test({ test }: { test: ShownTest }) {
  const { key, name, hidden, outcome, message, points, max_points } = test;
  const unknown = key === MANUAL ? PenLine : hidden ? EyeOff : Circle;
  const [Icon, word] = outcome ? OUTCOMES[outcome] : [unknown, null];
  const most = formatPoints(max_points);
  return (
    <li data-outcome={outcome}>
      <Icon aria-hidden />
      <p>
        {name} {word && <span className="test-outcome">{word}</span>}{" "}
        {hidden && outcome && <span className="tag">Hidden</span>}{" "}
        {test.is_overridden && key !== MANUAL && <span className="tag">Set by the teacher</span>}
      </p>
      <span className="test-points">
        {points === null
          ? `${most} ${max_points === 1 ? "point" : "points"}`
          : `${formatPoints(points)} / ${most}`}
      </span>
      {message && outcome !== "passed" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <pre tabIndex={0}>{message}</pre>
      )}
    </li>
  );
}
