import { ApiError } from "../../api/client";
import { Viewer } from "../../desktop/viewer";
import type { Fork } from "../fork";
import { ReaderSession } from "./session";

/** The workbench's desktop viewer, with nothing around it. */
export class Desktop {
  readonly #fork: Fork;
  readonly #viewer: Viewer;
  #onClose = () => {};

  constructor(fork: Fork, parent: HTMLElement) {
    this.#fork = fork;
    this.#viewer = new Viewer(new ReaderSession(fork));
    this.#viewer.mount(parent);
  }

  /** Resolves at the first picture. */
  shown(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#onClose = () => (this.#fork.ended ? reject(this.#fork.signal.reason) : resolve());
      this.#viewer.subscribe(() => {
        const { shown, failure } = this.#viewer.state;
        if (failure) reject(new ApiError(0, failure.code, failure.detail));
        if (shown) resolve();
      });
    });
  }

  close(): void {
    this.#viewer.close();
    this.#onClose();
  }
}
