import { focusArea } from "./focus";
import { Store } from "./store";

export type SideView = "Files" | "Timeline" | "Ports" | "Network" | "Secrets";

/** What the side panel shows. */
export class Side extends Store<{ view: SideView }> {
  #wasUsed = false;

  constructor() {
    super({ view: "Files" });
  }

  /** Whether the user has chosen a panel, as they can even in a sandbox that does not start. */
  get wasUsed(): boolean {
    return this.#wasUsed;
  }

  show(view: SideView): void {
    this.#wasUsed = true;
    this.update({ view });
    focusArea("files");
  }
}
