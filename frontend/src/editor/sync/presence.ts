import type { Cursor } from "../cursors";
import type { Colleague } from "../fileState";
import type { Connection } from "./link";

/** Those of every other connection, the user's own other tabs among them. */
export function cursorsIn(connection: Connection | null): Cursor[] {
  if (!connection) return [];
  const { people, you, replica } = connection;
  return people
    .filter(({ id }) => id !== you)
    .map(({ name, cursor }) => ({ name, ranges: replica.locate(cursor) }));
}

/** Each other person once. */
export function colleaguesIn(connection: Connection | null, cursors: Cursor[]): Colleague[] {
  const byName = new Map(connection?.people.map((person) => [person.name, person]));
  const me = connection?.people.find(({ id }) => id === connection.you);
  return [...byName.values()]
    .filter(({ name }) => name !== me?.name)
    .map(({ name, can_edit: canEdit }) => {
      const [range] = cursors.flatMap((cursor) => (cursor.name === name ? cursor.ranges : []));
      return { name, canEdit, offset: range?.head ?? null };
    });
}
