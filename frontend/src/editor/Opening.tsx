import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { baseName } from "../files/paths";
import { EmptyState } from "../ui/EmptyState";
import { Spinner } from "../ui/Spinner";
import { useSession } from "../workbench/model";

interface Props {
  path: string;
  error?: string | null;
  /** What to do about the error. */
  actions?: ReactNode;
}

/** Stands in for a file that has not arrived, and says why if it is not on its way. */
export function Opening({ path, error, actions }: Props) {
  const { live, phase, state } = useSession();
  const isInReach = live || phase === "loading" || state.waking !== null;
  const name = baseName(path);
  if (isInReach && !error) return <Spinner label={`Opening ${name}…`} />;
  return (
    <EmptyState icon={TriangleAlert} title={`Could not open ${name}`} actions={live && actions}>
      {isInReach ? error : "It opens when the sandbox is in reach again."}
    </EmptyState>
  );
}
