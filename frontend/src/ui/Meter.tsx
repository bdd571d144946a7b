const NEARLY_FULL = 0.9;

interface MeterProps {
  label: string;
  used: number;
  limit: number;
  /** The reading in words, for screen readers. */
  text: string;
}

/** How much of a limit is in use. It turns to a warning when little is left. */
export function Meter({ label, used, limit, text }: MeterProps) {
  return (
    <meter
      className="meter"
      aria-label={label}
      aria-valuetext={text}
      value={used}
      max={limit}
      data-nearly-full={used >= limit * NEARLY_FULL}
    />
  );
}
