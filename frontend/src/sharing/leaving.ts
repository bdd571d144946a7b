import { confirm } from "../ui/confirm";
import { attempt } from "../ui/toasts";
import { leave, type Sandbox } from "./api";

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
