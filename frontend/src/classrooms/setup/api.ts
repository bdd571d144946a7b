import { api, body, type Schemas } from "../../api/client";
import { type AssignmentProps, type AssignmentSetup, inAssignment } from "../api";

export type Check = AssignmentSetup["checks"][number];

export interface SetupProps extends AssignmentProps {
  setup: AssignmentSetup;
  /** An assistant only reads the setup, and previews. */
  isTeacher: boolean;
  /** Saves what was typed. False if that failed, which the page then says. */
  save(): Promise<boolean>;
}

export const changeAssignment = (id: string, changes: Schemas["AssignmentChanges"]) =>
  api.PATCH("/api/v1/assignments/{assignment_id}", { ...inAssignment(id), body: changes });

/** Starts from the list as the server has it now, which a colleague may have changed. */
export async function changeChecks(id: string, change: (checks: Check[]) => Check[]) {
  const { setup } = await body(api.GET("/api/v1/assignments/{assignment_id}", inAssignment(id)));
  if (setup) await changeAssignment(id, { checks: change(setup.checks) });
}

export const publish = (id: string, publishing: Schemas["Publishing"], dry_run: boolean) =>
  body(
    api.POST("/api/v1/assignments/{assignment_id}/publish", {
      params: { ...inAssignment(id).params, query: { dry_run } },
      body: publishing,
    }),
  );
