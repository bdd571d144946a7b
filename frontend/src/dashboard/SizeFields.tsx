import type { Schemas } from "../api/client";
import { SelectField } from "../ui/Field";
import { formatMegabytes } from "./size";

type Size = Schemas["Size"];
type Resource = keyof Size;

const STEPS: Record<Resource, number[]> = {
  cpus: [0.5, 1, 2, 4, 8, 16, 32, 64],
  memory_mb: [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128].map((gigabytes) => gigabytes * 1024),
  disk_mb: [1, 2, 5, 10, 20, 50, 100, 200, 500].map((gigabytes) => gigabytes * 1024),
};

/** Offers the round amounts that this server allows, and those of `size`, which are chosen. */
export function SizeFields({
  limits: { min, max },
  size,
}: {
  limits: Schemas["Limits"];
  size: Size;
}) {
  function field(label: string, resource: Resource, format: (amount: number) => string) {
    const allowed = STEPS[resource].filter(
      (step) => min[resource] <= step && step <= max[resource],
    );
    const amounts = [...new Set([...allowed, size[resource]])].sort((a, b) => a - b);
    return (
      <SelectField label={label} name={resource} defaultValue={size[resource]}>
        {amounts.map((amount) => (
          <option key={amount} value={amount}>
            {format(amount)}
          </option>
        ))}
      </SelectField>
    );
  }

  return (
    <>
      {field("CPUs", "cpus", String)}
      {field("Memory", "memory_mb", formatMegabytes)}
      {field("Disk", "disk_mb", formatMegabytes)}
    </>
  );
}

export const sizeIn = (form: FormData): Size => ({
  cpus: Number(form.get("cpus")),
  memory_mb: Number(form.get("memory_mb")),
  disk_mb: Number(form.get("disk_mb")),
});
