import { api, body, messageOf, type Schemas } from "../api/client";
import { oneAtATime } from "../api/useLoad";
import type { Assignment, Classroom, Work } from "../classrooms/api";
import type { FeedEvent } from "../events/useEvents";
import type { Session } from "../workbench/session";
import { Store } from "../workbench/store";

export type Section = "Instructions" | "Tests" | "Submissions" | "Fix" | "Marks";

/** What the user is doing here. A teacher who previews an assignment is its "student". */
export type Part = "student" | "visitor" | "author" | "presenter" | "audience";

interface ClassworkState {
  /** Null in a sandbox that no classroom uses. These four stay as they were once access ends. */
  part: Part | null;
  classroom: Classroom | null;
  assignment: Assignment | null;
  work: Work | null;
  isLoaded: boolean;
  problem: string | null;
  /** The handout's files, relative to the project's folder. */
  resettable: string[];
  /** What the user chose to see in the panel. */
  section: Section | null;
  isTesting: boolean;
  isSubmitting: boolean;
}

export const inWork = ({ id }: Work) => ({ params: { path: { work_id: id } } });

/** What this sandbox is to a classroom. */
export class Classwork extends Store<ClassworkState> {
  readonly #session: Session;
  #listed = "";

  constructor(session: Session) {
    super({
      part: null,
      classroom: null,
      assignment: null,
      work: null,
      isLoaded: false,
      problem: null,
      resettable: [],
      section: null,
      isTesting: false,
      isSubmitting: false,
    });
    this.#session = session;
  }

  /** Whether there is an assignment to show beside the code. */
  get hasPanel(): boolean {
    const { part, assignment } = this.state;
    return (part === "student" || part === "visitor") && assignment !== null;
  }

  /** The user's own work on an assignment, if this sandbox holds it. */
  get ownWork(): Work | null {
    return this.hasPanel && this.state.part === "student" ? this.state.work : null;
  }

  /** Whether the classroom has let the user into somebody else's sandbox. */
  get isGuest(): boolean {
    return this.state.part === "visitor" || this.state.part === "audience";
  }

  get hasVisibleTests(): boolean {
    return !!this.ownWork?.visible_tests;
  }

  handle(event: FeedEvent): void {
    const { part, isLoaded, problem } = this.state;
    // A visit can also end as any share does.
    const mayBeStale = event.type === "connected" || event.type === "shares.changed";
    const isOrdinary = isLoaded && !part && !problem;
    if (event.type === "classroom.changed" || (mayBeStale && !isOrdinary)) void this.reload();
  }

  readonly reload = oneAtATime(async () => {
    try {
      const options = { params: { path: { sandbox_id: this.#session.id } } };
      const found = await body(api.GET("/api/v1/sandboxes/{sandbox_id}/classwork", options));
      const { classroom = null, assignment = null, work = null } = found;
      const part = this.#partIn(found);
      const resettable = await this.#listHandout(part === "student" ? work : null);
      this.update({ part, classroom, assignment, work, resettable, isLoaded: true, problem: null });
    } catch (error) {
      this.update({ problem: messageOf(error) });
    }
  });

  choose(section: Section): void {
    this.update({ section });
  }

  /** Holds a flag up during `work`, and until what came of it has been read. */
  async during<T>(flag: "isTesting" | "isSubmitting", work: () => Promise<T>): Promise<T> {
    this.update({ [flag]: true });
    try {
      return await work();
    } finally {
      await this.reload();
      this.update({ [flag]: false });
    }
  }

  #partIn({ kind, classroom, work }: Schemas["Classwork"]): Part | null {
    if (work?.is_mine) return "student";
    if (work?.visitors.some(({ is_me }) => is_me)) return "visitor";
    const shown = classroom?.presentation;
    const isShown = shown?.sandbox_id === this.#session.id;
    if (isShown && !shown.is_mine) return "audience";
    if (kind === "source") return "author";
    return isShown ? "presenter" : null;
  }

  /** Read again only after a fix. */
  async #listHandout(work: Work | null): Promise<string[]> {
    if (!work?.folder) return [];
    const version = `${work.update?.number} ${work.update?.state}`;
    if (version === this.#listed) return this.state.resettable;
    const page = await body(api.GET("/api/v1/work/{work_id}/files", inWork(work))).catch(() => {});
    if (page) this.#listed = version;
    return page?.items ?? this.state.resettable;
  }
}
