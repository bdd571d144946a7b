import { api, type Schemas } from "../../api/client";
import { attempt } from "../../ui/toasts";
import type { Submission, Work } from "../api";
import { inWork } from "../live/work";

export const inSubmission = (id: string) => ({ params: { path: { submission_id: id } } });

export type Marking = ReturnType<typeof marking>;

/** Changes reach the server in the order they were made, so Return follows the points just typed. */
let lastChange: Promise<unknown> = Promise.resolve();

/** What a teacher does to one student's work. Each says why it failed, and gives whether it worked. */
export function marking(work: Work, zone: string, reload: () => Promise<void>) {
  const at = inWork(work.id);

  async function change(failure: string, call: () => Promise<unknown>): Promise<boolean> {
    const made = lastChange.then(() => attempt(failure, call));
    lastChange = made;
    const answer = await made;
    await reload();
    return answer !== undefined;
  }

  return {
    work,
    zone,
    amend: (body: Schemas["Marking"]) =>
      change(`Could not change ${work.name}'s marks`, () =>
        api.PATCH("/api/v1/work/{work_id}", { ...at, body }),
      ),
    comment: (body: Schemas["NewComment"]) =>
      change("Could not add the comment", () =>
        api.POST("/api/v1/work/{work_id}/comments", { ...at, body }),
      ),
    deleteComment: (comment_id: string) =>
      change("Could not delete the comment", () =>
        api.DELETE("/api/v1/work/{work_id}/comments/{comment_id}", {
          params: { path: { work_id: work.id, comment_id } },
        }),
      ),
    regrade: ({ id }: Submission) =>
      change("Could not regrade it", () =>
        api.POST("/api/v1/submissions/{submission_id}/regrade", inSubmission(id)),
      ),
    giveBack: () =>
      change(`Could not return ${work.name}'s work`, () =>
        api.POST("/api/v1/work/{work_id}/return", at),
      ),
  };
}
