import { Info, ScrollText } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { type Column, Table } from "../pages/Table";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import { Narrow } from "./cells";
import { useFilters } from "./filters";
import { Paged } from "./Paged";
import { usePages } from "./usePages";

type Entry = Schemas["LogEntry"];

const FIELDS = [
  { name: "action", label: "Action", placeholder: "user.created" },
  { name: "actor", label: "Done by", placeholder: "Username" },
  { name: "about", label: "Done to", placeholder: "Username" },
  { name: "sandbox", label: "Sandbox", placeholder: "Id" },
  { name: "from", label: "From", type: "date", max: "9998-12-31" },
  { name: "to", label: "To", type: "date", max: "9998-12-31" },
] as const;

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const timeOf = (entry: Entry) => exact.format(new Date(entry.at));
const actorOf = (entry: Entry) => entry.actor ?? "The server";

function inWords(value: unknown): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null || value === "") return "none";
  if (typeof value !== "object") return String(value);
  const parts = Array.isArray(value)
    ? value.map(inWords)
    : Object.entries(value).map(([name, part]) => `${name} ${inWords(part)}`);
  return parts.join(", ") || "none";
}

function factsOf({ owner, sandbox_id, sandbox_name, details }: Entry): [string, string][] {
  const about = sandbox_id ? Object.entries({ sandbox: sandbox_name ?? sandbox_id, owner }) : [];
  return [...about, ...Object.entries(details)]
    .filter(([name, value]) => name !== "name" || value !== sandbox_name)
    .map(([name, value]) => [name.replaceAll("_", " "), inWords(value)]);
}

function allFactsOf(entry: Entry): string[][] {
  const id = entry.sandbox_name === null ? [] : [["sandbox id", String(entry.sandbox_id)]];
  return [["time", timeOf(entry)], ["done by", actorOf(entry)], ...id, ...factsOf(entry)];
}

/** The local midnight that starts a day, or one some days later. */
function midnight(day: string, later = 0): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + later);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

const COLUMNS: Column<Entry>[] = [
  {
    title: "Action",
    cell: (entry) => (
      <>
        <div className="row-title">
          <span className="truncate">{entry.action}</span>
        </div>
        <Narrow>
          {actorOf(entry)} · {timeOf(entry)}
        </Narrow>
      </>
    ),
  },
  { title: "Time", width: 200, optional: true, cell: timeOf },
  { title: "Done by", width: 130, optional: true, cell: actorOf },
  {
    title: "Details",
    width: 440,
    optional: true,
    cell: (entry) =>
      factsOf(entry)
        .map((fact) => fact.join(": "))
        .join(" · "),
  },
];

export function AuditLog() {
  const filters = useFilters(...FIELDS.map(({ name }) => name));
  const { from, to, ...named } = filters.values;
  const query = { ...named, since: midnight(from), until: midnight(to, 1) };
  const pages = usePages(query, (page) =>
    api.GET("/api/v1/admin/audit", { params: { query: { ...query, ...page } } }),
  );
  const [opened, setOpened] = useState<Entry>();

  const empty = (
    <EmptyState icon={ScrollText} title="Nothing has happened yet">
      Each change to an account, a sandbox or a host shows here.
    </EmptyState>
  );

  return (
    <div className="section admin-log">
      <search className="admin-filters">
        {FIELDS.map((field) => (
          <Field
            key={field.name}
            {...field}
            autoCapitalize="none"
            value={filters.values[field.name]}
            onChange={(event) => filters.set(field.name, event.target.value)}
          />
        ))}
      </search>
      <Paged pages={pages} what="the audit log" filters={filters} empty={empty}>
        {({ items }) => (
          <Table
            label="Audit log"
            rows={items}
            rowKey={(entry) => String(entry.id)}
            columns={COLUMNS}
            actions={(entry) => (
              <IconButton
                icon={Info}
                label={`Show entry ${entry.id}`}
                onClick={() => setOpened(entry)}
              />
            )}
          />
        )}
      </Paged>
      {opened && (
        <Dialog title={opened.action} onClose={() => setOpened(undefined)}>
          <dl className="admin-facts">
            {allFactsOf(opened).map(([name, value]) => (
              <div key={`${name}: ${value}`}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </div>
  );
}
