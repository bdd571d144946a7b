import { hasCode } from "../api/client";
import { showError } from "../ui/toasts";
import { LOST } from "./link";

export interface Change {
  /** The title of the toast if the sandbox refuses. */
  failure: string;
  send(): Promise<unknown>;
  /** Whether it is safe to send again when the link broke before its reply. */
  repeatable?: boolean;
  /** Shows the change before it is made. It may also be given an order that has it already. */
  reorder?(order: string[]): string[];
  /** The cells that it will run. */
  runs?: string[];
}

/**
 * The changes that the sandbox has yet to confirm. They go one at a time, so a `run` never
 * overtakes an edit that had to be merged and sent again. They wait out a lost link.
 */
export class Outbox {
  readonly #onChange: () => void;
  #changes: Change[] = [];
  #inFlight: Change | null = null;
  #open = false;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get changes(): readonly Change[] {
    return this.#changes;
  }

  add(change: Change): void {
    this.#changes.push(change);
    void this.#pump();
    this.#onChange();
  }

  /** Takes back the runs that have not left yet. */
  dropRuns(): void {
    this.#changes = this.#changes.filter((change) => !change.runs || change === this.#inFlight);
    this.#onChange();
  }

  setOpen(open: boolean): void {
    this.#open = open;
    void this.#pump();
  }

  async #pump(): Promise<void> {
    const [change] = this.#changes;
    if (!change || !this.#open || this.#inFlight) return;
    this.#inFlight = change;
    let again = false;
    try {
      await change.send();
    } catch (error) {
      again = hasCode(error, LOST) && change.repeatable === true;
      if (!again) showError(change.failure, error);
    }
    if (!again) this.#changes.shift();
    this.#inFlight = null;
    void this.#pump();
    this.#onChange();
  }
}
