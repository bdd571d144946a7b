import { GitFork } from "lucide-react";
import { RelativeTime } from "../pages/RelativeTime";
import { type Column, Table } from "../pages/Table";
import { StateBadge } from "../ui/StateBadge";
import { SandboxActions } from "./SandboxActions";
import { pageOf, type Sandbox } from "./sandboxes";
import { formatSize } from "./size";

interface SandboxTableProps {
  /** Where parents are looked up: a search may have hidden them. */
  all: Sandbox[];
  shown: Sandbox[];
  onChanged(): Promise<void>;
}

const DETAILS: Column<Sandbox>[] = [
  { title: "State", width: 100, cell: ({ state }) => <StateBadge state={state} /> },
  { title: "Template", width: 100, optional: true, cell: ({ template }) => template },
  { title: "Size", width: 244, optional: true, cell: formatSize },
  {
    title: "Created",
    width: 124,
    optional: true,
    cell: ({ created_at }) => <RelativeTime at={created_at} />,
  },
];

export function SandboxTable({ all, shown, onChanged }: SandboxTableProps) {
  const byId = new Map<string | null, Sandbox>(all.map((sandbox) => [sandbox.id, sandbox]));
  const name = (sandbox: Sandbox) => (
    <Name sandbox={sandbox} parent={byId.get(sandbox.parent_id)} />
  );
  return (
    <div className="sandbox-table">
      <Table
        label="Sandboxes"
        rows={shown}
        rowKey={({ id }) => id}
        columns={[{ title: "Name", cell: name }, ...DETAILS]}
        actions={(sandbox) => <SandboxActions sandbox={sandbox} onChanged={onChanged} />}
      />
    </div>
  );
}

function Name({ sandbox, parent }: { sandbox: Sandbox; parent: Sandbox | undefined }) {
  return (
    <>
      <a className="row-title" href={pageOf(sandbox)}>
        <span className="truncate">{sandbox.name}</span>
      </a>
      {parent && (
        <p className="sandbox-parent">
          <GitFork size={12} aria-hidden />
          <span className="truncate">Fork of {parent.name}</span>
        </p>
      )}
      {sandbox.problem && (
        <p className="sandbox-problem" data-state={sandbox.state}>
          {sandbox.problem.detail}
        </p>
      )}
    </>
  );
}
