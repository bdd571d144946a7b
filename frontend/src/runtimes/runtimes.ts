import { api, body, type Schemas } from "../api/client";

export type Runtime = Schemas["Runtime"];

const MICROVM = "It has its own kernel. Programs carry on in forks and after a stop.";
const KNOWN: Record<string, { label: string; about: string }> = {
  container: {
    label: "Container",
    about: "It shares the host’s kernel. Forks and checkpoints hold its files.",
  },
  gvisor: {
    label: "gVisor",
    about: "gVisor stands between it and the host’s kernel. Forks and checkpoints hold its files.",
  },
  firecracker: { label: "Firecracker microVM", about: MICROVM },
  qemu: { label: "QEMU microVM", about: MICROVM },
};

export const labelOf = (name: string) => KNOWN[name]?.label ?? name;
export const aboutOf = (name: string) => KNOWN[name]?.about ?? "";

/** Whether its programs outlast a stop, and go into its forks and checkpoints. */
export const isMicroVm = (sandbox: { runtime: string } | null) =>
  sandbox?.runtime === "firecracker" || sandbox?.runtime === "qemu";

export const listRuntimes = async () => (await body(api.GET("/api/v1/runtimes"))).items;

/** Whether there is anything but `current` to choose. */
export const hasChoice = (runtimes: Runtime[], current: string) =>
  runtimes.some(({ name, available }) => available && name !== current);
