import { hasCode, messageOf } from "../api/client";
import { oneAtATime } from "../api/useLoad";
import { choicesIn } from "../templates/leftOut";
import { Store } from "../workbench/store";
import { changeEmbed, createDraft, type Disk, deleteEmbed, type Embed, readDisk } from "./api";

export interface Source {
  sandboxId: string;
  saveEdits?(): Promise<void>;
}

interface DraftState {
  made: { embed: Embed; disk: Disk; patterns: string } | null;
  busy: boolean;
  problem: string | null;
}

/** The sandbox as it would be published. No site can frame it, and closing deletes it. */
export class Draft extends Store<DraftState> {
  #wanted = { patterns: "", file: "" };
  #isClosed = false;
  #isInUse = false;
  readonly #publishLatest = oneAtATime(() => this.#publish());

  constructor(
    private readonly source: Source,
    /** The embed that it is to be compared with. */
    private readonly since?: string,
  ) {
    super({ made: null, busy: true, problem: null });
  }

  /** Publishes anew, less `patterns`, and with `file` among those shown. Never rejects. */
  async make(patterns: string, file: string): Promise<void> {
    if (this.#isInUse) return;
    this.#wanted = { patterns, file };
    this.update({ busy: true, problem: null });
    return this.#publishLatest();
  }

  /** Hands the draft to `publish`. It is not deleted meanwhile, nor once that has succeeded. */
  async use(publish: (id: string) => Promise<Embed>): Promise<Embed> {
    const id = this.state.made?.embed.id;
    if (!id) throw new Error("The sandbox has not been read yet.");
    this.#isInUse = true;
    try {
      return await publish(id);
    } catch (error) {
      this.#isInUse = false;
      if (this.#isClosed) discard(id);
      if (this.#isClosed || !hasCode(error, "embed_not_found")) throw error;
      // Drafts expire.
      void this.make(this.#wanted.patterns, this.#wanted.file);
      throw new Error("This was out of date, so the sandbox is read again. Look it over first.");
    }
  }

  close(): void {
    this.#isClosed = true;
    if (!this.#isInUse) discard(this.state.made?.embed.id);
  }

  async #publish(): Promise<void> {
    if (this.#isClosed) return;
    const wanted = this.#wanted;
    const { patterns, file } = wanted;
    let spare: string | undefined;
    try {
      await this.source.saveEdits?.();
      const embed = await createDraft(this.source.sandboxId, choicesIn(patterns));
      spare = embed.id;
      // If it cannot be shown it is not listed, and the form says so.
      if (file) await changeEmbed(embed.id, { file }).catch(() => {});
      const disk = await readDisk(embed.id, this.since);
      if (this.#isClosed) return;
      spare = this.state.made?.embed.id;
      this.update({ made: { embed, disk, patterns }, busy: wanted !== this.#wanted });
    } catch (error) {
      if (wanted === this.#wanted) this.update({ busy: false, problem: messageOf(error) });
    } finally {
      discard(spare);
    }
  }
}

/** If this fails, the server deletes it within hours. */
function discard(id: string | undefined): void {
  if (id) deleteEmbed(id).catch(() => {});
}
