import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { formatBytes, formatSize, MEGABYTE } from "../dashboard/size";
import { Meter } from "../ui/Meter";
import { plural } from "../ui/plural";
import { usePolling } from "../ui/usePolling";
import { useNow } from "../workbench/clock";
import { useModel, useSession } from "../workbench/model";
import type { Sandbox } from "../workbench/session";
import { useStore } from "../workbench/store";
import { USAGE_HISTORY } from "./MemoryNotice";
import { UsageChart } from "./UsageChart";
import "./usage.css";

type Sample = Schemas["UsageSample"];

const SAMPLE_MS = 2000;
const HISTORY_MS = 5 * 60_000;

function resourcesOf({ cpus, memory_mb, disk_mb }: Sandbox) {
  const percent = (busy: number) => `${Math.round(Math.min(1, busy / cpus) * 100)}%`;
  return [
    { label: "CPU", field: "cpus", limit: cpus, format: percent },
    { label: "Memory", field: "memory_bytes", limit: memory_mb * MEGABYTE, format: formatBytes },
    { label: "Disk", field: "disk_bytes", limit: disk_mb * MEGABYTE, format: formatBytes },
  ] as const;
}

/** Live CPU, memory and disk use for the status bar. A click shows the last five minutes. */
export function UsageMeters({ sandbox }: { sandbox: Sandbox }) {
  const { live } = useSession();
  const [samples, setSamples] = useState<Sample[]>([]);
  const [open, setOpen] = useState(false);

  async function read(withHistory: boolean) {
    const query = { limit: withHistory ? HISTORY_MS / SAMPLE_MS : 1 };
    const params = { path: { sandbox_id: sandbox.id }, query };
    setSamples((await body(api.GET("/api/v1/sandboxes/{sandbox_id}/usage", { params }))).items);
  }
  usePolling(() => read(false), SAMPLE_MS, live && !open);
  usePolling(() => read(true), SAMPLE_MS, open);

  const readings = resourcesOf(sandbox).map((resource) => {
    const { field, limit, format } = resource;
    // The last sample of a sandbox that sleeps is still true of its disk only.
    const used = live || field === "disk_bytes" ? samples[0]?.[field] : undefined;
    const amount = used === undefined ? "–" : format(used);
    const text = field === "cpus" ? amount : `${amount} of ${format(limit)}`;
    return { ...resource, used: used ?? 0, amount, text };
  });

  return (
    <>
      <button
        type="button"
        className="status-button usage-meters"
        title="Show the last five minutes"
        popoverTarget={USAGE_HISTORY}
      >
        {readings.map(({ label, used, limit, amount, text }) => (
          <span key={label} className="usage-meter">
            {label}
            <Meter label={label} used={used} limit={limit} text={text} />
            <span className="usage-amount status-detail" aria-hidden>
              {amount}
            </span>
          </span>
        ))}
      </button>
      <section
        id={USAGE_HISTORY}
        className="usage-history"
        aria-label="Usage history"
        popover="auto"
        onToggle={(event) => setOpen(event.newState === "open")}
      >
        {open && <History sandbox={sandbox} samples={samples} readings={readings} />}
      </section>
    </>
  );
}

interface HistoryProps {
  sandbox: Sandbox;
  samples: Sample[];
  readings: (ReturnType<typeof resourcesOf>[number] & { text: string })[];
}

function History({ sandbox, samples, readings }: HistoryProps) {
  const start = useNow() - HISTORY_MS;
  return (
    <>
      <header>
        <h3>The last five minutes</h3>
        <p className="muted">
          {sandbox.template} · {formatSize(sandbox)}
        </p>
      </header>
      {readings.map(({ label, field, limit, text }) => (
        <figure key={label}>
          <figcaption>
            {label} <span className="muted">{text}</span>
          </figcaption>
          <UsageChart
            points={samples.map((sample) => ({
              x: (Date.parse(sample.at) - start) / HISTORY_MS,
              y: Math.min(1, sample[field] / limit),
            }))}
          />
        </figure>
      ))}
      <Largest />
    </>
  );
}

function Largest() {
  const { live } = useSession();
  const { report } = useStore(useModel().memory);
  if (!live || !report) return null;
  return (
    <figure>
      <figcaption>Largest programs</figcaption>
      <ul className="usage-programs">
        {report.largest.map(({ pid, program, bytes }) => (
          <li key={pid} title={`Process ${pid}: ${program}`}>
            <span className="truncate">{program}</span> {formatBytes(bytes)}
          </li>
        ))}
      </ul>
      {report.oom_kills > 0 && (
        <p className="usage-kills">
          {plural(report.oom_kills, "program")} killed for want of memory since the start
        </p>
      )}
    </figure>
  );
}
