import { messageOf } from "../api/client";
import { fork } from "../dashboard/sandboxes";
import { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import type { Sandbox } from "./api";

/** In a copy's storage: whose sandbox it came from, until the user has read what it lacks. */
export const COPIED_FROM = "copied-from";

interface CopyingState {
  busy: boolean;
  copy: Sandbox | null;
  problem: string | null;
}

/** Forks somebody else's sandbox, which is published first and so takes seconds. */
export class Copying extends Store<CopyingState> {
  constructor(
    readonly source: Sandbox,
    private readonly saveEdits?: () => Promise<void>,
  ) {
    super({ busy: false, copy: null, problem: null });
  }

  /** Never rejects. */
  async start(): Promise<void> {
    if (this.state.busy) return;
    this.update({ busy: true, copy: null, problem: null });
    try {
      await this.saveEdits?.();
      const copy = (await fork(this.source)) as Sandbox;
      new SandboxStorage(copy.id).write(COPIED_FROM, this.source.owner);
      this.update({ busy: false, copy });
    } catch (error) {
      this.update({ busy: false, problem: messageOf(error) });
    }
  }
}

/** Whether a link's page sent the user here to fork. It says so once, and not after a reload. */
export function takeForkRequest(): boolean {
  if (location.hash !== "#fork") return false;
  history.replaceState(null, "", location.pathname);
  // Another site's link must not spend the user's quota.
  return document.referrer.startsWith(`${location.origin}/`);
}
