import { Box, DoorOpen, LogOut, Server, Trash2 } from "lucide-react";
import { api, body, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { formatMegabytes } from "../dashboard/size";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { type Column, Table } from "../pages/Table";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { StateBadge } from "../ui/StateBadge";
import { attempt } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { formatCount, Narrow, Share } from "./cells";
import { addressOf } from "./filters";

type Host = Schemas["Host"];

const REFRESH_MS = 5000;

const awakeOf = (host: Host) => `${formatCount(host.awake)} of ${formatCount(host.max_running)}`;
const isDown = (host: Host) => host.state === "silent" || host.state === "lost";

const COLUMNS: Column<Host>[] = [
  {
    title: "Host",
    cell: (host) => (
      <>
        <div className="row-title">
          <span className="truncate">{host.name}</span>
          {!host.pool_has_room && <span className="tag warning">Pool full</span>}
          {host.is_given_up && <span className="tag">Given up</span>}
        </div>
        <Narrow>
          {awakeOf(host)} places · {formatMegabytes(host.free_memory_mb)} free
        </Narrow>
      </>
    ),
  },
  { title: "State", width: 96, cell: ({ state }) => <StateBadge state={state} /> },
  { title: "Sandboxes", width: 96, optional: true, cell: (host) => formatCount(host.sandboxes) },
  { title: "Places taken", width: 110, optional: true, cell: awakeOf },
  {
    title: "Memory in use",
    width: 140,
    optional: true,
    cell: ({ memory_mb, free_memory_mb }) => (
      <Share
        label="Memory in use"
        used={memory_mb - free_memory_mb}
        limit={memory_mb || null}
        format={formatMegabytes}
      />
    ),
  },
  {
    title: "Free disk",
    width: 96,
    optional: true,
    cell: (row) => formatMegabytes(row.free_disk_mb),
  },
  { title: "Runtimes", optional: true, cell: (host) => host.runtimes.join(", ") },
  {
    title: "Heard from",
    width: 120,
    optional: true,
    cell: ({ heartbeat_at: at }) => (at ? <RelativeTime at={at} /> : "Never"),
  },
];

export function Hosts() {
  const hosts = useLoad(async () => (await body(api.GET("/api/v1/admin/hosts"))).items);
  usePolling(hosts.reload, REFRESH_MS, hosts.data !== undefined);

  async function act(action: string, name: string, send: () => Promise<unknown>, warning?: string) {
    const question = { title: `${action} ${name}?`, body: warning, action, danger: true };
    if (warning && !(await confirm(question))) return;
    await attempt(`Could not ${action.toLowerCase()} ${name}`, send);
    await hosts.reload();
  }

  function menuOf(host: Host): MenuItem[] {
    const { name } = host;
    const options = { params: { path: { host_name: name } } };
    const drain = () => api.POST("/api/v1/admin/hosts/{host_name}/drain", options);
    const reopen = () => api.POST("/api/v1/admin/hosts/{host_name}/reopen", options);
    const remove = () => api.DELETE("/api/v1/admin/hosts/{host_name}", options);
    const moving = isDown(host)
      ? "If it stays down, its sandboxes move to other hosts as their last backups, and later work in them is lost."
      : "It takes no new work, and its sandboxes move to other hosts. Those that are running stop for the move, and then start again.";
    const canDrain = isDown(host) ? !host.is_given_up : !host.is_draining;
    const obstacle = host.sandboxes > 0 ? "Drain it first" : isDown(host) ? "" : "Stop it first";
    return [
      {
        label: "Show its sandboxes",
        icon: Box,
        onSelect: () => location.assign(addressOf("sandboxes", { host: name })),
      },
      ...(canDrain
        ? [{ label: "Drain", icon: LogOut, onSelect: () => act("Drain", name, drain, moving) }]
        : []),
      ...(host.is_draining
        ? [{ label: "Reopen", icon: DoorOpen, onSelect: () => act("Reopen", name, reopen) }]
        : []),
      {
        label: "Remove",
        icon: Trash2,
        danger: true,
        detail: obstacle,
        disabled: obstacle !== "",
        onSelect: () => act("Remove", name, remove, "It comes back if its worker starts again."),
      },
    ];
  }

  return (
    <div className="section">
      <Loaded load={hosts} what="the hosts">
        {(rows) =>
          rows.length === 0 ? (
            <div className="panel">
              <EmptyState icon={Server} title="There is no host yet">
                A machine becomes one when <code>forkyard serve worker</code> starts on it.
              </EmptyState>
            </div>
          ) : (
            <Table
              label="Hosts"
              rows={rows}
              rowKey={(host) => host.name}
              columns={COLUMNS}
              actions={(row) => (
                <MenuButton label={`Actions for ${row.name}`} items={menuOf(row)} />
              )}
            />
          )
        }
      </Loaded>
    </div>
  );
}
