import { ShieldAlert } from "lucide-react";
import { api, body, messageOf, type Schemas } from "../api/client";
import { oneAtATime } from "../api/useLoad";
import { toast } from "../ui/toasts";
import type { Session } from "../workbench/session";
import type { Side } from "../workbench/side";
import type { SandboxStorage } from "../workbench/storage";
import { Store } from "../workbench/store";

export type Contact = Schemas["Contact"];

interface ContactsState {
  /** Newest first. Null until they have been read. */
  list: Contact[] | null;
  /** How many hosts were refused since the panel was last looked at. */
  unseen: number;
  error: string | null;
}

const ROUTE = "/api/v1/sandboxes/{sandbox_id}/network/contacts";
const ALL = 500;
const ENOUGH_FOR_NEWS = 50;
const SEEN = "refusals-seen";

const timeOf = (contact?: Contact) => (contact ? Date.parse(contact.last_at) : 0);

/** Where the sandbox has connected. Tells the user of refusals that they have not seen. */
export class Contacts extends Store<ContactsState> {
  readonly #session: Session;
  readonly #side: Side;
  readonly #storage: SandboxStorage;
  readonly #announced = new Set<string>();
  #seenAt: number;

  constructor(session: Session, side: Side, storage: SandboxStorage) {
    super({ list: null, unseen: 0, error: null });
    this.#session = session;
    this.#side = side;
    this.#storage = storage;
    this.#seenAt = storage.read<number>(SEEN) ?? 0;
    side.subscribe(() => this.#isShown && void this.reload());
  }

  readonly reload = oneAtATime(async () => {
    const query = { limit: this.#isShown ? ALL : ENOUGH_FOR_NEWS };
    try {
      const { items } = await body(api.GET(ROUTE, { params: { path: this.#path, query } }));
      this.update({ unseen: this.#takeNews(items), list: items, error: null });
    } catch (error) {
      this.update({ error: messageOf(error) });
    }
  });

  async clear(): Promise<void> {
    await api.DELETE(ROUTE, { params: { path: this.#path } });
    await this.reload();
  }

  get #path() {
    return { sandbox_id: this.#session.id };
  }

  get #isShown(): boolean {
    return this.#side.state.view === "Network";
  }

  #takeNews(contacts: Contact[]): number {
    const refused = contacts.filter(({ outcome }) => outcome === "refused");
    if (this.#isShown && timeOf(refused[0]) > this.#seenAt) {
      this.#seenAt = timeOf(refused[0]);
      this.#storage.write(SEEN, this.#seenAt);
    }
    const unseen = refused.filter((contact) => timeOf(contact) > this.#seenAt);
    // The badge is enough for what happened before the page opened, and for a program's retries.
    const first = this.state.list && unseen.find(({ host }) => !this.#announced.has(host));
    for (const { host } of refused) this.#announced.add(host);
    if (first) {
      toast(`Refused a connection to ${first.host}`, {
        icon: ShieldAlert,
        detail: first.detail ?? undefined,
        action: { label: "Review", onClick: () => this.#side.show("Network") },
      });
    }
    return new Set(unseen.map(({ host }) => host)).size;
  }
}
