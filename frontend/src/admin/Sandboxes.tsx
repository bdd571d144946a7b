import { Archive, Box, ScrollText, Square, Trash2, X } from "lucide-react";
import { api, type Schemas } from "../api/client";
import { formatBytes, formatMegabytes } from "../dashboard/size";
import { RelativeTime } from "../pages/RelativeTime";
import { SearchBox } from "../pages/SearchBox";
import { type Column, Table } from "../pages/Table";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { SelectField } from "../ui/Field";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { StateBadge } from "../ui/StateBadge";
import { attempt, toast } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { Narrow } from "./cells";
import { addressOf, useFilters } from "./filters";
import { Paged } from "./Paged";
import { usePages } from "./usePages";

type Sandbox = Schemas["ManagedSandbox"];

const REFRESH_MS = 5000;
const AWAKE = ["starting", "running", "paused"] as const;
const STATES = [...AWAKE, "stopped", "archived", "failed"] as const;

const COLUMNS: Column<Sandbox>[] = [
  {
    title: "Sandbox",
    cell: (sandbox) => (
      <>
        <div className="row-title">
          <span className="truncate" title={sandbox.id}>
            {sandbox.name}
          </span>
          {sandbox.is_supervised && <span className="tag">Classwork</span>}
          {sandbox.runtime !== "container" && <span className="tag">{sandbox.runtime}</span>}
        </div>
        <Narrow>{sandbox.owner}</Narrow>
      </>
    ),
  },
  { title: "Owner", width: 150, optional: true, cell: (sandbox) => sandbox.owner },
  { title: "State", width: 96, cell: ({ state }) => <StateBadge state={state} /> },
  { title: "Host", width: 110, optional: true, cell: (sandbox) => sandbox.host },
  { title: "Memory", width: 80, optional: true, cell: (row) => formatMegabytes(row.memory_mb) },
  { title: "Disk used", width: 88, optional: true, cell: (row) => formatBytes(row.stored_bytes) },
  {
    title: "Last active",
    width: 120,
    optional: true,
    cell: (sandbox) => <RelativeTime at={sandbox.last_active_at} />,
  },
];

const ORDERS = {
  Stop: {
    done: "Stopped",
    warning: "Its processes end, and its disk is kept. Its owner can start it again.",
    send: (path: { sandbox_id: string }) =>
      api.POST("/api/v1/admin/sandboxes/{sandbox_id}/stop", { params: { path } }),
  },
  Archive: {
    done: "Archived",
    warning: "It stops, and its disk moves to the archive. It comes back when it is next used.",
    send: (path: { sandbox_id: string }) =>
      api.POST("/api/v1/admin/sandboxes/{sandbox_id}/archive", { params: { path } }),
  },
  Delete: {
    done: "Deleted",
    warning: "Its disk and its checkpoints are removed. This cannot be undone.",
    send: (path: { sandbox_id: string }) =>
      api.DELETE("/api/v1/admin/sandboxes/{sandbox_id}", { params: { path } }),
  },
};

export function Sandboxes() {
  const filters = useFilters("search", "state", "owner", "host");
  const state = STATES.find((each) => each === filters.values.state);
  const query = { ...filters.values, state };
  const pages = usePages(query, (page) =>
    api.GET("/api/v1/admin/sandboxes", { params: { query: { ...query, ...page } } }),
  );
  usePolling(async () => pages.isStale || pages.reload(), REFRESH_MS);

  async function order(action: keyof typeof ORDERS, { id, name, owner, is_supervised }: Sandbox) {
    const { done, warning, send } = ORDERS[action];
    const whose = `It belongs to ${owner}${is_supervised ? ", and holds work for a classroom" : ""}.`;
    const question = { title: `${action} ${name}?`, body: `${whose} ${warning}`, action };
    if (!(await confirm({ ...question, danger: true }))) return;
    if (action === "Archive") toast(`Archiving ${name}…`);
    await attempt(`Could not ${action.toLowerCase()} ${name}`, async () => {
      await send({ sandbox_id: id });
      toast(`${done} ${name}`);
    });
    await pages.reload();
  }

  const menuOf = (sandbox: Sandbox): MenuItem[] => [
    {
      label: "Show in the audit log",
      icon: ScrollText,
      onSelect: () => location.assign(addressOf("audit", { sandbox: sandbox.id })),
    },
    {
      label: "Stop",
      icon: Square,
      separated: true,
      disabled: !AWAKE.some((each) => each === sandbox.state),
      onSelect: () => order("Stop", sandbox),
    },
    {
      label: "Archive",
      icon: Archive,
      disabled: sandbox.state === "archived",
      onSelect: () => order("Archive", sandbox),
    },
    { label: "Delete", icon: Trash2, danger: true, onSelect: () => order("Delete", sandbox) },
  ];

  const empty = (
    <EmptyState icon={Box} title="Nobody has a sandbox yet">
      Each one shows here. You can stop, archive or delete it, but not look inside.
    </EmptyState>
  );

  return (
    <div className="section">
      <div className="admin-bar">
        <SearchBox
          label="Search by name, id or owner"
          value={query.search}
          onChange={(text) => filters.set("search", text)}
        />
        {(["owner", "host"] as const)
          .filter((name) => query[name])
          .map((name) => (
            <Button key={name} title="Remove this filter" onClick={() => filters.set(name, "")}>
              {name === "owner" ? "Owner" : "Host"}: {query[name]}
              <X aria-hidden />
            </Button>
          ))}
        <SelectField
          label="State"
          value={state ?? ""}
          onChange={(event) => filters.set("state", event.target.value)}
        >
          <option value="">Any</option>
          {STATES.map((each) => (
            <option key={each} value={each}>
              {each.charAt(0).toUpperCase() + each.slice(1)}
            </option>
          ))}
        </SelectField>
      </div>
      <Paged pages={pages} what="the sandboxes" filters={filters} empty={empty}>
        {({ items }) => (
          <Table
            label="Everybody's sandboxes"
            rows={items}
            rowKey={(sandbox) => sandbox.id}
            columns={COLUMNS}
            actions={(row) => <MenuButton label={`Actions for ${row.name}`} items={menuOf(row)} />}
          />
        )}
      </Paged>
    </div>
  );
}
