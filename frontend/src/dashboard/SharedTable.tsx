import { ExternalLink, GitFork, LogOut } from "lucide-react";
import { type Column, Table } from "../pages/Table";
import { forkCopy } from "../sharing/forkCopy";
import { askAndLeave } from "../sharing/leaving";
import { RoleTag } from "../sharing/RoleTag";
import { Button } from "../ui/Button";
import { MenuButton } from "../ui/Menu";
import { StateBadge } from "../ui/StateBadge";
import { pageOf, type Sandbox } from "./sandboxes";

const COLUMNS: Column<Sandbox>[] = [
  {
    title: "Name",
    cell: (sandbox) => (
      <a className="row-title" href={pageOf(sandbox)}>
        <span className="truncate">{sandbox.name}</span>
      </a>
    ),
  },
  { title: "Owner", cell: ({ owner }) => owner },
  { title: "Your role", width: 144, cell: (sandbox) => <RoleTag sandbox={sandbox} /> },
  { title: "State", width: 124, optional: true, cell: ({ state }) => <StateBadge state={state} /> },
];

interface SharedTableProps {
  sandboxes: Sandbox[];
  onChanged(): Promise<void>;
}

/** Other people's sandboxes. */
export function SharedTable({ sandboxes, onChanged }: SharedTableProps) {
  function actions(sandbox: Sandbox) {
    const { name, can_fork } = sandbox;
    const fork = () => forkCopy(sandbox);
    const items = [
      { label: "Open in a new tab", icon: ExternalLink, onSelect: () => open(pageOf(sandbox)) },
      ...(can_fork ? [{ label: "Fork", icon: GitFork, onSelect: fork }] : []),
      {
        label: "Leave",
        icon: LogOut,
        danger: true,
        separated: true,
        onSelect: () => askAndLeave(sandbox).then(onChanged),
      },
    ];
    return (
      <>
        {can_fork && (
          <Button
            className="optional"
            variant="ghost"
            icon={GitFork}
            aria-label={`Fork ${name}`}
            onClick={fork}
          >
            Fork
          </Button>
        )}
        <MenuButton label={`Actions for ${name}`} items={items} />
      </>
    );
  }

  return (
    <div className="sandbox-table">
      <Table
        label="Shared with you"
        rows={sandboxes}
        rowKey={({ id }) => id}
        columns={COLUMNS}
        actions={actions}
      />
    </div>
  );
}
