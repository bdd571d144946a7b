import {
  File,
  FileArchive,
  FileBraces,
  FileCode,
  FileCog,
  FileImage,
  FileSpreadsheet,
  FileTerminal,
  FileText,
  type LucideIcon,
  NotebookText,
} from "lucide-react";

const ICONS: [RegExp, LucideIcon][] = [
  [
    /\.(py|[cm]?[jt]sx?|[ch](pp)?|cc|go|rs|rb|java|kt|php|lua|sql|html|s?css|vue|svelte)$/i,
    FileCode,
  ],
  [/\.jsonl?$/i, FileBraces],
  [/\.ipynb$/i, NotebookText],
  [/\.(md|txt|rst|log|pdf)$|^(readme|license)$/i, FileText],
  [/\.(sh|bashrc|bash_\w+|profile)$/i, FileTerminal],
  [/\.(toml|ya?ml|ini|cfg|conf|env|lock|git\w+)$|^(makefile|dockerfile)$/i, FileCog],
  [/\.(csv|tsv|xlsx)$/i, FileSpreadsheet],
  [/\.(png|jpe?g|gif|svg|webp|ico)$/i, FileImage],
  [/\.(zip|tar|t?gz|xz|zst|whl)$/i, FileArchive],
];

export function iconFor(name: string): LucideIcon {
  return ICONS.find(([pattern]) => pattern.test(name))?.[1] ?? File;
}
