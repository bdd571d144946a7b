import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Meter } from "../ui/Meter";
import { Spinner } from "../ui/Spinner";
import { type Embed, readUsage } from "./api";

const number = (count: number) => count.toLocaleString("en");
const day = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

function Allowance({ label, used, limit }: { label: string; used: number; limit: number }) {
  const text = `${number(used)} of ${number(limit)}`;
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        {text}
        <Meter label={label} used={used} limit={limit} text={text} />
      </dd>
    </div>
  );
}

export function UsageNow({ embed }: { embed: Embed }) {
  const { origins, refused_today: refused } = embed;
  return (
    <dl className="embed-usage">
      <Allowance label="Running" used={embed.running} limit={embed.max_forks} />
      <Allowance label="Forks today" used={embed.forks_today} limit={embed.daily_forks} />
      <div>
        <dt>Refused today</dt>
        <dd className={refused ? "embed-refused" : undefined}>{number(refused)}</dd>
      </div>
      <div>
        <dt>Allowed sites</dt>
        <dd className="embed-sites">
          {origins.includes("*") ? "Any" : origins.join("\n") || "None"}
        </dd>
      </div>
    </dl>
  );
}

export function RecentDays({ embed }: { embed: Embed }) {
  const { data, error } = useLoad(() => readUsage(embed.id));
  if (error !== undefined) return <p className="banner error">{messageOf(error)}</p>;
  if (!data) return <Spinner label="Loading…" />;
  if (data.days.length === 0)
    return <p className="muted">Nobody has run it in the last 90 days.</p>;
  return (
    <table className="embed-days" aria-label={`Recent days of ${embed.name}`}>
      <thead>
        <tr>
          <th>Day (UTC)</th>
          <th>Forks</th>
          <th>Refused</th>
          <th>Copies kept</th>
        </tr>
      </thead>
      <tbody>
        {data.days.map(({ date, forks, refused, copies }) => (
          <tr key={date}>
            <td>{day.format(new Date(date))}</td>
            <td>{number(forks)}</td>
            <td>{number(refused)}</td>
            <td>{number(copies)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
