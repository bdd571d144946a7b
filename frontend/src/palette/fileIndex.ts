import { api, body, messageOf } from "../api/client";
import { HOME } from "../files/paths";
import { NO_WAKE } from "../workbench/calls";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";

export interface FileListing {
  /** Empty until the files have been listed. */
  folder: string;
  /** From `folder`. */
  paths: string[];
  truncated: boolean;
  loading: boolean;
  error: string | null;
}

const MOST_FILES = 200_000;
/** What tools keep, in a home or a project that has no .gitignore to say so. */
const CLUTTER = ["node_modules", "__pycache__", ".venv", ".cache", ".npm", ".local", ".cargo"];

/** The names of the project's files. The last list serves while the next one is read. */
export class FileIndex extends Store<FileListing> {
  readonly #session: Session;

  constructor(session: Session) {
    super({ folder: "", paths: [], truncated: false, loading: false, error: null });
    this.#session = session;
  }

  async reload(): Promise<void> {
    if (this.state.loading) return;
    this.update({ loading: true, error: null });
    try {
      await this.#session.use();
      const { id, state } = this.#session;
      const query = { path: state.sandbox?.folder ?? HOME, exclude: CLUTTER, limit: MOST_FILES };
      const options = { params: { path: { sandbox_id: id }, query }, headers: NO_WAKE };
      const found = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/glob", options));
      this.update({
        folder: found.folder,
        paths: found.items,
        truncated: found.truncated,
        loading: false,
      });
    } catch (error) {
      this.update({ error: `Could not list the files. ${messageOf(error)}`, loading: false });
    }
  }
}
