import { Cable, FileX, Folder, Lock, type LucideIcon } from "lucide-react";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { useModel } from "../workbench/model";
import { closeFile } from "./actions";
import type { FileDocument } from "./document";
import type { Obstacle } from "./fileState";

/** The others have views of their own. */
type Refusal = Exclude<Obstacle, "binary_file" | "file_too_large">;

interface Explanation {
  icon: LucideIcon;
  title: string;
  advice: string;
}

const EXPLANATIONS: Record<Refusal, Explanation> = {
  not_a_file: {
    icon: Cable,
    title: "This is not a regular file",
    advice: "It is a pipe, a socket or a device, so it has no contents to show.",
  },
  is_a_directory: {
    icon: Folder,
    title: "This is a folder",
    advice: "Open it in the file tree.",
  },
  not_a_directory: {
    icon: FileX,
    title: "This file does not exist",
    advice: "A part of its path is a file, not a folder.",
  },
  permission_denied: {
    icon: Lock,
    title: "You may not read this file",
    advice: "An editor of this sandbox can read it in a terminal, with sudo.",
  },
  file_not_found: {
    icon: FileX,
    title: "This file does not exist",
    advice: "It was moved or deleted, or it is a link to something that is gone.",
  },
};

export function ObstacleView({
  document,
  obstacle,
}: {
  document: FileDocument;
  obstacle: Refusal;
}) {
  const model = useModel();
  const { icon, title, advice } = EXPLANATIONS[obstacle];
  const action = <Button onClick={() => closeFile(model, document)}>Close</Button>;
  return (
    <EmptyState icon={icon} title={title} actions={action}>
      {advice}
    </EmptyState>
  );
}
