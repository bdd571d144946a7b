import { useState } from "react";
import { RelativeTime } from "../pages/RelativeTime";
import { type Column, Table } from "../pages/Table";
import { labelOf } from "../runtimes/runtimes";
import { StateBadge } from "../ui/StateBadge";
import { forkTree, type TreeRow } from "./forkTree";
import { NameCell } from "./NameCell";
import { SandboxActions } from "./SandboxActions";
import type { Sandbox } from "./sandboxes";
import { formatSize } from "./size";

interface SandboxTableProps {
  all: Sandbox[];
  /** Those that match the search. Their ancestors are shown too. */
  found: Sandbox[];
  onChanged(): Promise<void>;
}

const DETAILS: Column<TreeRow>[] = [
  {
    title: "State",
    width: 100,
    cell: ({ sandbox }) => (
      <StateBadge state={sandbox.queue_position ? "waiting" : sandbox.state} />
    ),
  },
  { title: "Template", width: 100, optional: true, cell: ({ sandbox }) => sandbox.template },
  {
    title: "Size",
    width: 244,
    optional: true,
    cell: ({ sandbox }) => (
      <>
        {formatSize(sandbox)}
        {sandbox.runtime !== "container" && (
          <p className="sandbox-note">{labelOf(sandbox.runtime)}</p>
        )}
      </>
    ),
  },
  {
    title: "Created",
    width: 124,
    optional: true,
    cell: ({ sandbox }) => <RelativeTime at={sandbox.created_at} />,
  },
];

export function SandboxTable({ all, found, onChanged }: SandboxTableProps) {
  // A search has folds of its own, so that a family folded earlier hides no match.
  const browsing = useState(new Set<string>());
  const searching = useState(new Set<string>());
  const [collapsed, setCollapsed] = found.length < all.length ? searching : browsing;

  function toggle({ id }: Sandbox) {
    const next = new Set(collapsed);
    if (!next.delete(id)) next.add(id);
    setCollapsed(next);
  }

  const name = (row: TreeRow) => <NameCell row={row} onToggle={() => toggle(row.sandbox)} />;
  return (
    <div className="sandbox-table">
      <Table
        label="Sandboxes"
        rows={forkTree(all, found, collapsed)}
        rowKey={({ sandbox }) => sandbox.id}
        columns={[{ title: "Name", cell: name }, ...DETAILS]}
        actions={({ sandbox }) => <SandboxActions sandbox={sandbox} onChanged={onChanged} />}
      />
    </div>
  );
}
