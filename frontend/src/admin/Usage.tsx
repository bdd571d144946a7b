import { Gauge } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { formatMegabytes } from "../dashboard/size";
import { SearchBox } from "../pages/SearchBox";
import { type Column, Table } from "../pages/Table";
import { IconButton } from "../ui/Button";
import { SelectField } from "../ui/Field";
import { formatCount, Narrow, Share } from "./cells";
import { addressOf, useFilters } from "./filters";
import { Paged } from "./Paged";
import { OwnQuotasTag, QuotaDialog } from "./QuotaDialog";
import { usePages } from "./usePages";

type Row = Schemas["UserUsage"];

function formatTime(seconds: number): string {
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return `${formatCount(Number((seconds / 3600).toFixed(1)))} h`;
}

const MEMORY = { name: "memory_mb", title: "Memory granted", format: formatMegabytes } as const;
const MEASURES = [
  { name: "sandboxes", title: "Sandboxes", format: formatCount },
  MEMORY,
  { name: "disk_mb", title: "Disk", format: formatMegabytes },
  { name: "running_s", title: "Running, last day", format: formatTime },
  { name: "cpu_s", title: "CPU, last day", format: formatTime },
] as const;

function columnsFor(order: (typeof MEASURES)[number]): Column<Row>[] {
  const user: Column<Row> = {
    title: "User",
    cell: (row) => (
      <>
        <div className="row-title">
          <a className="truncate" href={addressOf("sandboxes", { owner: row.username })}>
            {row.username}
          </a>
          <OwnQuotasTag user={row} />
        </div>
        <Narrow>
          {order.title}: {order.format(row.used[order.name])}
        </Narrow>
      </>
    ),
  };
  const amounts = MEASURES.map(({ name, title, format }) => ({
    title,
    width: 128,
    optional: true,
    cell: ({ used, quotas }: Row) => {
      const limit = name === "running_s" || name === "cpu_s" ? null : quotas[name];
      return <Share label={title} used={used[name]} limit={limit} format={format} />;
    },
  }));
  return [user, ...amounts];
}

export function Usage() {
  const filters = useFilters("search", "order");
  const { search } = filters.values;
  const order = MEASURES.find(({ name }) => name === filters.values.order) ?? MEMORY;
  const query = { search, order: order.name };
  const pages = usePages(query, (page) =>
    api.GET("/api/v1/admin/usage", { params: { query: { ...query, ...page } } }),
  );
  const [edited, setEdited] = useState<Row>();

  return (
    <div className="section">
      <div className="admin-bar">
        <SearchBox
          label="Search people"
          value={search}
          onChange={(text) => filters.set("search", text)}
        />
        <SelectField
          label="Sort by"
          value={order.name}
          onChange={(event) => filters.set("order", event.target.value)}
        >
          {MEASURES.map(({ name, title }) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </SelectField>
      </div>
      <Paged pages={pages} what="the usage" filters={filters}>
        {({ items, total }) => (
          <>
            <dl className="panel admin-totals">
              {MEASURES.map(({ name, title, format }) => (
                <div key={name}>
                  <dt>{title}</dt>
                  <dd>{format(total[name])}</dd>
                </div>
              ))}
            </dl>
            <p className="muted">
              Memory is the sum of the awake sandboxes’ limits. Times are estimates, from one sample
              a minute.
            </p>
            <Table
              label="Usage by user"
              rows={items}
              rowKey={(row) => row.username}
              columns={columnsFor(order)}
              actions={(row) => (
                <IconButton
                  icon={Gauge}
                  label={`Set quotas for ${row.username}`}
                  onClick={() => setEdited(row)}
                />
              )}
            />
          </>
        )}
      </Paged>
      {edited && (
        <QuotaDialog user={edited} onSaved={pages.reload} onClose={() => setEdited(undefined)} />
      )}
    </div>
  );
}
