import {
  Binary,
  Cable,
  Download,
  FileQuestionMark,
  FileX,
  Folder,
  Lock,
  type LucideIcon,
  Weight,
} from "lucide-react";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { useModel, useSession } from "../workbench/model";
import { closeFile } from "./actions";
import { MAX_FILE_BYTES, type Obstacle } from "./disk";
import type { FileDocument } from "./document";

interface Explanation {
  icon: LucideIcon;
  title: string;
  advice: string;
  downloadable?: boolean;
}

const EXPLANATIONS: Record<Obstacle, Explanation> = {
  binary: {
    icon: Binary,
    title: "This is a binary file",
    advice: "The editor shows only text.",
    downloadable: true,
  },
  not_utf8: {
    icon: FileQuestionMark,
    title: "This file is not UTF-8 text",
    advice: "Editing it here could damage it. If it is text, iconv in a terminal can convert it.",
    downloadable: true,
  },
  file_too_large: {
    icon: Weight,
    title: "This file is too large to edit here",
    advice: `The editor opens files of up to ${MAX_FILE_BYTES / 2 ** 20} MB. In a terminal, try less.`,
    downloadable: true,
  },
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
  permission_denied: {
    icon: Lock,
    title: "You may not read this file",
    advice: "In a terminal, use sudo to read it or to change its owner.",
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
  obstacle: Obstacle;
}) {
  const model = useModel();
  const { live } = useSession();
  const { icon, title, advice, downloadable } = EXPLANATIONS[obstacle];
  const action =
    downloadable && live ? (
      <Button icon={Download} onClick={() => model.files.download(document.state.path)}>
        Download
      </Button>
    ) : (
      <Button onClick={() => closeFile(model, document)}>Close</Button>
    );
  return (
    <EmptyState icon={icon} title={title} actions={action}>
      {advice}
    </EmptyState>
  );
}
