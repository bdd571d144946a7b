import { attempt } from "../ui/toasts";
import { currentArea, focusArea } from "../workbench/focus";
import type { Model } from "../workbench/model";
import type { TerminalScreen } from "./screen";

export function openTerminal(
  { session, terminals }: Model,
  cwd?: string,
): Promise<TerminalScreen | undefined> {
  return attempt("Could not open a terminal", async () => {
    await session.use();
    const screen = await terminals.create(cwd);
    focusArea("terminal");
    return screen;
  });
}

export async function closeTerminal(
  { session, terminals }: Model,
  screen: TerminalScreen,
): Promise<void> {
  const hadFocus = currentArea() === "terminal";
  await session.use();
  await attempt("Could not close the terminal", () => terminals.close(screen));
  if (hadFocus) focusArea("terminal");
}
