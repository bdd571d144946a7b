import { api, body, request, type Schemas } from "../../api/client";
import { inClassroom } from "../api";

export type Roster = Schemas["Roster"];
export type RosterSample = Schemas["RosterSample"];
/** For each field, the index of its column. */
export type Columns = Roster["columns"];

export const listMembers = async (classroomId: string) =>
  (await body(api.GET("/api/v1/classrooms/{classroom_id}/members", inClassroom(classroomId))))
    .items;

export const changeMember = (
  classroom_id: string,
  member_id: string,
  changes: Schemas["MemberChanges"],
) =>
  api.PATCH("/api/v1/classrooms/{classroom_id}/members/{member_id}", {
    params: { path: { classroom_id, member_id } },
    body: changes,
  });

async function send<T>(classroomId: string, path: string, file: Blob): Promise<T> {
  const headers = { "Content-Type": "application/octet-stream" };
  const url = `/api/v1/classrooms/${classroomId}/${path}`;
  return (await request(url, { method: "POST", headers, body: file })).json();
}

/** With no columns, the server finds them. */
export function sendRoster(classroomId: string, file: Blob, columns: Columns, dryRun: boolean) {
  const query = new URLSearchParams({ dry_run: String(dryRun) });
  for (const [field, index] of Object.entries(columns))
    if (index !== null) query.set(field, String(index));
  return send<Roster>(classroomId, `roster?${query}`, file);
}

export const sampleRoster = (classroomId: string, file: Blob) =>
  send<RosterSample>(classroomId, "roster/sample", file);
