import { confirm } from "../ui/confirm";
import { attempt } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { leave, type Sandbox } from "./api";

/** A student cannot leave their own work, and a visit or a presentation has its own way out. */
export function canLeave({ session, classwork }: Model): boolean {
  return !!session.state.sandbox?.owner && !classwork.isGuest;
}

/** Asks, and gives up the user's own access. Resolves to whether they have left. */
export async function askAndLeave({ id, name, owner }: Sandbox): Promise<boolean> {
  const sure = await confirm({
    title: `Leave ${name}?`,
    body: `To come back you need a link, or ${owner} must add you again. Your forks stay yours.`,
    action: "Leave",
    danger: true,
  });
  return sure && !!(await attempt(`Could not leave ${name}`, () => leave(id).then(() => true)));
}
