import type { Schemas } from "../api/client";

export const MEGABYTE = 1024 * 1024;

export function formatMegabytes(megabytes: number): string {
  return megabytes < 1024 ? `${megabytes} MB` : `${Number((megabytes / 1024).toFixed(1))} GB`;
}

export function formatBytes(bytes: number): string {
  if (bytes >= MEGABYTE) return formatMegabytes(Math.round(bytes / MEGABYTE));
  return bytes < 1024 ? `${bytes} B` : `${Math.round(bytes / 1024)} kB`;
}

export function formatSize({ cpus, memory_mb, disk_mb }: Schemas["Size"]): string {
  return `${cpus} CPU · ${formatMegabytes(memory_mb)} RAM · ${formatMegabytes(disk_mb)} disk`;
}
