import { messageOf } from "../api/client";
import { oneAtATime } from "../api/useLoad";
import type { FeedEvent } from "../events/useEvents";
import { hasProcesses } from "../sleep/schedule";
import { isTransient } from "../workbench/calls";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";
import {
  type Listening,
  listPorts,
  listServices,
  listShared,
  type Service,
  type Shared,
} from "./api";

interface PortsState {
  /** Null until the sandbox has been asked. */
  listening: Listening[] | null;
  shared: Shared[];
  services: Service[];
  error: string | null;
}

/** A port that listens, is shared, or belongs to a service. */
export interface Port {
  number: number;
  listening?: Listening;
  shared?: Shared;
  service?: Service;
}

/** The sandbox's ports and services. Reading them neither wakes it nor keeps it awake. */
export class Ports extends Store<PortsState> {
  readonly #session: Session;
  #sharedIsStale = true;

  constructor(session: Session) {
    super({ listening: null, shared: [], services: [], error: null });
    this.#session = session;
    session.onLiveChange(() => void this.reload());
  }

  get all(): Port[] {
    const { listening, shared, services } = this.state;
    const numbers = [...(listening ?? []), ...shared, ...services].flatMap(
      ({ port }) => port ?? [],
    );
    return [...new Set(numbers)].sort((a, b) => a - b).map((number) => this.find(number));
  }

  find(number: number): Port {
    const { listening, shared, services } = this.state;
    const matches = ({ port }: { port: number | null }) => port === number;
    return {
      number,
      listening: listening?.find(matches),
      shared: shared.find(matches),
      service: services.find(matches),
    };
  }

  handle(event: FeedEvent): void {
    const changed = event.type === "previews.changed" && event.id === this.#session.id;
    if (changed || event.type === "connected") void this.reloadShared();
  }

  reloadShared(): Promise<void> {
    this.#sharedIsStale = true;
    return this.reload();
  }

  readonly reload = oneAtATime(async () => {
    const { id, live, state, canEdit, isOwner } = this.#session;
    if (!state.sandbox || !canEdit) return;
    const readsShared = this.#sharedIsStale && isOwner;
    this.#sharedIsStale = false;
    // A paused sandbox cannot be asked, but its ports stay as they were.
    const unasked = hasProcesses(state.sandbox) ? this.state.listening : [];
    try {
      const [listening, shared, services] = await Promise.all([
        live ? listPorts(id) : unasked,
        readsShared ? listShared(id) : this.state.shared,
        state.sandbox.services.length > 0 ? listServices(id) : [],
      ]);
      this.update({ listening, shared, services, error: null });
    } catch (error) {
      this.#sharedIsStale ||= readsShared;
      if (!isTransient(error)) this.update({ error: messageOf(error) });
    }
  });
}
