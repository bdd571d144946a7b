import { Check, FileText, Minus, Plus, Undo2 } from "lucide-react";
import type { Schemas } from "../api/client";
import { openFile, showFile } from "../editor/actions";
import { join } from "../files/paths";
import type { TreeRow } from "../files/RowTree";
import { copyText } from "../ui/clipboard";
import type { MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { discard, markResolved, run } from "./actions";
import type { GitFile, GitStatus, Mark } from "./marks";
import { showDiff } from "./showDiff";
import type { History } from "./useHistory";

/** A line of the panel, with those under it. */
export interface Node {
  id: string;
  label: string;
  count?: number;
  mark?: Mark;
  /** Said after the label. */
  detail?: string;
  commit?: Schemas["GitCommit"];
  /** Those with an icon are also buttons on the row. */
  actions?: MenuItem[];
  open?(stay: boolean): void;
  children?: Node[];
}

export type Row = Node & TreeRow;

export function changeNodes(model: Model, status: GitStatus): Node[] {
  const { repo, files } = status;
  const openAction = ({ path, unstaged, staged }: GitFile): MenuItem[] =>
    (unstaged ?? staged) === "deleted"
      ? []
      : [
          {
            label: "Open the file",
            icon: FileText,
            onSelect: () => openFile(model, join(repo, path)),
          },
        ];
  const stage = (paths?: string[]) => () => run(model, "stage", { paths });
  const unstage = (paths?: string[]) => () => run(model, "unstage", { paths });

  const conflicted = files.filter(({ conflict }) => conflict);
  const conflicts = conflicted.map((file): Node => {
    const { path } = file;
    const take = (side: "ours" | "theirs") => () => run(model, "resolve", { path, side });
    return {
      id: `conflict ${path}`,
      label: path,
      mark: "conflict",
      detail: file.conflict?.replaceAll("_", " "),
      open: (stay) => (stay ? showFile : openFile)(model, join(repo, path)),
      actions: [
        {
          label: "Mark as resolved",
          icon: Check,
          shortcut: "+",
          onSelect: () => markResolved(model, repo, [file]),
        },
        { label: "Take all of the current side", onSelect: take("ours") },
        { label: "Take all of the incoming side", onSelect: take("theirs") },
      ],
    };
  });

  const staged = files.flatMap((file): Node[] => {
    const { path, old_path: oldPath, staged: mark } = file;
    if (!mark) return [];
    const onSelect = unstage(oldPath ? [path, oldPath] : [path]);
    return [
      {
        id: `staged ${path}`,
        label: path,
        mark,
        detail: oldPath ? `${mark} from ${oldPath}` : mark,
        open: (stay) => showDiff(model, { repo, path, oldPath, of: "staged" }, stay),
        actions: [...openAction(file), { label: "Unstage", icon: Minus, shortcut: "-", onSelect }],
      },
    ];
  });

  const changed = files.filter(({ unstaged }) => unstaged);
  const unstaged = changed.map((file): Node => {
    const { path } = file;
    return {
      id: `unstaged ${path}`,
      label: path,
      mark: file.unstaged ?? undefined,
      detail: file.unstaged ?? undefined,
      open: (stay) => showDiff(model, { repo, path, oldPath: null, of: "unstaged" }, stay),
      actions: [
        ...openAction(file),
        { label: "Discard", icon: Undo2, shortcut: "Del", onSelect: () => discard(model, [file]) },
        { label: "Stage", icon: Plus, shortcut: "+", onSelect: stage([path]) },
      ],
    };
  });

  const group = (label: string, children: Node[], ...actions: MenuItem[]): Node[] =>
    children.length > 0 ? [{ id: label, label, count: children.length, children, actions }] : [];
  // Staging everything would also mark the conflicts as resolved.
  const toStage = conflicted.length > 0 ? changed.map(({ path }) => path) : undefined;
  return [
    ...group("Conflicts", conflicts),
    ...group("Staged", staged, {
      label: "Unstage all",
      icon: Minus,
      shortcut: "-",
      onSelect: unstage(),
    }),
    ...group(
      "Changes",
      unstaged,
      {
        label: "Discard all",
        icon: Undo2,
        shortcut: "Del",
        onSelect: () => discard(model, changed),
      },
      { label: "Stage all", icon: Plus, shortcut: "+", onSelect: stage(toStage) },
    ),
  ];
}

export function historyNode(model: Model, repo: string, history: History): Node[] {
  const children = history.commits.map((commit): Node => {
    const { id, author, message } = commit;
    const copy = () => attempt("Could not copy the hash", () => copyText(id));
    return {
      id,
      commit,
      label: message.split("\n")[0] || id.slice(0, 7),
      detail: `${id.slice(0, 7)} by ${author}`,
      actions: [{ label: "Copy the hash", onSelect: copy }],
      children: (history.files[id] ?? []).map(({ path, old_path: oldPath, change }) => ({
        id: `${id} ${path}`,
        label: path,
        mark: change,
        detail: change,
        open: (stay) => showDiff(model, { repo, path, oldPath, of: id }, stay),
      })),
    };
  });
  if (history.hasMore) children.push({ id: "more", label: "Show more", open: history.showMore });
  return children.length > 0 ? [{ id: "History", label: "History", children }] : [];
}

export function flatten(nodes: Node[], isOpen: (node: Node) => boolean, level = 0): Row[] {
  return nodes.flatMap((node, index) => {
    const expanded = node.children && isOpen(node);
    const row = { ...node, level, position: index + 1, siblings: nodes.length, expanded };
    return expanded ? [row, ...flatten(node.children ?? [], isOpen, level + 1)] : [row];
  });
}
