import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import type { Viewer } from "./viewer";

interface DesktopState {
  open: boolean;
  /** There while the tab is open, once its code has loaded. */
  viewer: Viewer | null;
}

/** The Desktop tab. Its connection lasts while it is open, wherever and whether it is drawn. */
export class Desktop extends Store<DesktopState> {
  readonly #session: Session;
  readonly #storage: SandboxStorage;

  constructor(session: Session, storage: SandboxStorage) {
    super({ open: storage.read<boolean>("desktop") ?? false, viewer: null });
    this.#session = session;
    this.#storage = storage;
    // It opens by itself on the first visit to a sandbox that was made for it.
    const unsubscribe = session.subscribe(() => {
      const { sandbox } = session.state;
      if (!sandbox) return;
      unsubscribe();
      if (sandbox.template === "desktop" && storage.read("desktop") === undefined) {
        this.update({ open: true });
      }
    });
  }

  open(): void {
    void this.#session.use();
    this.#storage.write("desktop", true);
    this.update({ open: true });
  }

  /** The panel brings the class, so that noVNC is not in the workbench's first download. */
  connect(Kind: typeof Viewer): void {
    if (this.state.open && !this.state.viewer) this.update({ viewer: new Kind(this.#session) });
  }

  close(): void {
    this.state.viewer?.close();
    this.#storage.write("desktop", false);
    this.update({ open: false, viewer: null });
  }
}
