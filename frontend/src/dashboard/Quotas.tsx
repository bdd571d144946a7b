import type { Schemas } from "../api/client";
import { Meter } from "../ui/Meter";
import { formatMegabytes } from "./size";

/** How much of each quota is in use. The count alone is worth showing only once it is near. */
export function Quotas({ limits }: { limits: Schemas["Limits"] }) {
  const { used, max_sandboxes, max_total_memory_mb, max_total_disk_mb } = limits;
  if (!max_total_memory_mb && !max_total_disk_mb && used.sandboxes < max_sandboxes / 2) return null;
  return (
    <section className="quotas" aria-label="Quotas">
      <Quota label="Sandboxes" used={used.sandboxes} limit={max_sandboxes} format={String} />
      <Quota label="Memory of those awake" used={used.memory_mb} limit={max_total_memory_mb} />
      <Quota label="Disks and checkpoints" used={used.disk_mb} limit={max_total_disk_mb} />
    </section>
  );
}

interface QuotaProps {
  label: string;
  used: number;
  limit: number | null;
  format?(amount: number): string;
}

function Quota({ label, used, limit, format = formatMegabytes }: QuotaProps) {
  if (!limit) return null;
  const text = `${format(used)} of ${format(limit)}`;
  return (
    <div className="quota">
      <span className="muted">{label}</span>
      <span>{text}</span>
      <Meter label={label} used={used} limit={limit} text={text} />
    </div>
  );
}
