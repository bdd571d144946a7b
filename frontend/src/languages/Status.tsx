import { Braces, CircleAlert, TriangleAlert } from "lucide-react";
import { plural } from "../ui/plural";
import { toast } from "../ui/toasts";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { languages, type ServerStatus } from "./languages";
import { problemsTab } from "./tabs";

export function ProblemCount() {
  const { dock } = useModel();
  const { problems, servers } = useStore(languages);
  if (!useSession().canEdit) return null;
  if (![...servers.values()].some(({ phase }) => phase !== "missing")) return null;
  const all = [...problems.values()].flat();
  const [errors = 0, warnings = 0] = ["error", "warning"].map(
    (wanted) => all.filter(({ severity }) => severity === wanted).length,
  );
  const label = `Problems: ${plural(errors, "error")}, ${plural(warnings, "warning")}`;
  return (
    <button
      type="button"
      className="status-button"
      title={label}
      onClick={() => dock.open(problemsTab, null)}
    >
      <CircleAlert size={13} color={errors ? "var(--danger)" : undefined} aria-hidden />
      <span className="visually-hidden">{label}</span>
      <span aria-hidden>{errors}</span>
      <TriangleAlert size={13} color={warnings ? "var(--warning)" : undefined} aria-hidden />
      <span aria-hidden>{warnings}</span>
    </button>
  );
}

function wording({ name, phase, detail }: ServerStatus) {
  switch (phase) {
    case "missing": {
      const advice = `For completion and errors, run this in a terminal:\n${detail}`;
      return ["No language server", `${name} is not installed`, advice, "Look again"] as const;
    }
    case "failed":
      return [`${name} stopped`, `The language server ${name} stopped`, detail, "Restart"] as const;
    default:
      return [name, `The language server is ${name}`, `It is ${phase}.`, "Restart"] as const;
  }
}

export function explain(status: ServerStatus): void {
  const [, title, detail, label] = wording(status);
  const error = status.phase === "failed";
  toast(title, {
    detail,
    error,
    icon: error ? undefined : Braces,
    action: { label, onClick: status.restart },
  });
}

export function ServerButton() {
  const { active } = useStore(useModel().documents);
  const status = useStore(languages).servers.get(active?.state.path ?? "");
  if (!useSession().canEdit) return null;
  if (!status) return null;
  const [short, title] = wording(status);
  const Icon = status.phase === "failed" ? TriangleAlert : Braces;
  return (
    <button
      type="button"
      className="status-button"
      title={title}
      aria-busy={status.phase === "starting"}
      onClick={() => explain(status)}
    >
      <Icon
        size={13}
        color={status.phase === "failed" ? "var(--warning)" : undefined}
        aria-hidden
      />
      {status.phase === "starting" ? `${short}…` : short}
    </button>
  );
}
