import { LoaderCircle } from "lucide-react";

/** Without a label it is decoration, for use beside text that says what is happening. */
export function Spinner({ label }: { label?: string }) {
  const icon = <LoaderCircle className="spinner" aria-hidden />;
  if (!label) return icon;
  return (
    <span className="spinner-row" role="status">
      {icon}
      {label}
    </span>
  );
}
