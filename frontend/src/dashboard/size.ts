import type { Schemas } from "../api/client";

export function formatMegabytes(megabytes: number): string {
  return megabytes < 1024 ? `${megabytes} MB` : `${Number((megabytes / 1024).toFixed(1))} GB`;
}

export function formatSize({ cpus, memory_mb, disk_mb }: Schemas["Size"]): string {
  return `${cpus} CPU · ${formatMegabytes(memory_mb)} RAM · ${formatMegabytes(disk_mb)} disk`;
}
