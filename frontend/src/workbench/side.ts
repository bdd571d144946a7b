import { focusArea } from "./focus";
import type { SandboxStorage } from "./storage";
import { Store } from "./store";
import { isNarrow } from "./width";

/** What the side panel shows, by the name of a registered side view. */
export class Side extends Store<{ view: string; open: boolean }> {
  readonly #storage: SandboxStorage;
  #wasUsed = false;

  constructor(storage: SandboxStorage) {
    super({ view: "Files", open: !isNarrow() && storage.read("sideHidden") !== true });
    this.#storage = storage;
  }

  /** Whether the user has chosen a panel, as they can even in a sandbox that does not start. */
  get wasUsed(): boolean {
    return this.#wasUsed;
  }

  show(view: string): void {
    this.#wasUsed = true;
    this.#storage.remove("sideHidden");
    this.update({ view, open: true });
    focusArea("files");
  }

  /** Goes back to the files, and leaves the focus alone. */
  reset(): void {
    this.update({ view: "Files" });
  }

  hide(): void {
    if (!isNarrow()) this.#storage.write("sideHidden", true);
    this.update({ open: false });
  }
}
