import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { useModel, useSession } from "../../workbench/model";

interface Props {
  /** What is on show, in a few words. */
  summary: string;
  /** The file to offer for download. */
  path: string;
  children: ReactNode;
}

/** The strip above a file that is shown, but not edited. */
export function ViewBar({ summary, path, children }: Props) {
  const { files } = useModel();
  const { usable } = useSession();
  return (
    <div className="view-bar">
      <p title={summary}>{summary}</p>
      {children}
      <Button
        small
        variant="ghost"
        icon={Download}
        disabled={!usable}
        onClick={() => files.download(path)}
      >
        Download
      </Button>
    </div>
  );
}
