import { Circle, CircleCheck, CircleX, EyeOff, PenLine, TimerOff } from "lucide-react";
import type { ReactNode } from "react";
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

interface TestListProps {
  label: string;
  tests: ShownTest[];
  /** Draws a test's points, for a teacher who can change them. */
  pointsOf?(test: ShownTest): ReactNode;
}

export function TestList({ label, tests, pointsOf = pointsText }: TestListProps) {
  return (
    <ul className="test-list" aria-label={label}>
      {tests.map((test) => (
        <Test key={test.key} test={test} points={pointsOf(test)} />
      ))}
    </ul>
  );
}

function pointsText({ points, max_points }: ShownTest): string {
  const most = formatPoints(max_points);
  if (points === null) return `worth ${most} ${max_points === 1 ? "point" : "points"}`;
  return `${formatPoints(points)} / ${most}`;
}

function Test({ test, points }: { test: ShownTest; points: ReactNode }) {
  const { key, name, hidden, outcome, message } = test;
  const unknown = key === MANUAL ? PenLine : hidden ? EyeOff : Circle;
  const [Icon, word] = outcome ? OUTCOMES[outcome] : [unknown, null];
  return (
    <li data-outcome={outcome}>
      <Icon aria-hidden />
      <p>
        {name} {word && <span className="test-outcome">{word}</span>}{" "}
        {hidden && outcome && <span className="tag">Hidden</span>}{" "}
        {test.is_overridden && key !== MANUAL && <span className="tag">Set by the teacher</span>}
      </p>
      <span className="test-points">{points}</span>
      {message && outcome !== "passed" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <pre tabIndex={0}>{message}</pre>
      )}
    </li>
  );
}
