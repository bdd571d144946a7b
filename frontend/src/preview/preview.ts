import type { Session } from "../workbench/session";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";
import { type Address, addressOfLink } from "./address";

interface PreviewState {
  /** What the frame was last sent to. Where it went from there is hidden from this origin. */
  address: Address | null;
  /** Goes up whenever the frame should load afresh. */
  loads: number;
}

/** The frame beside the editor. */
export class Preview extends Store<PreviewState> {
  readonly #session: Session;
  readonly #storage: SandboxStorage;

  constructor(session: Session, storage: SandboxStorage) {
    super({ address: storage.read<Address>("preview") ?? null, loads: 0 });
    this.#session = session;
    this.#storage = storage;
  }

  open(address: Address): void {
    void this.#session.use();
    this.#storage.write("preview", address);
    this.update({ address, loads: this.state.loads + 1 });
  }

  /** Opens the link if it leads into the sandbox, and says whether it does. */
  follow(link: string): boolean {
    const address = this.#session.canEdit ? addressOfLink(this.#session.id, link) : null;
    if (address) this.open(address);
    return address !== null;
  }

  close(): void {
    this.#storage.remove("preview");
    this.update({ address: null });
  }
}
