import type { Model } from "../workbench/model";
import type { Query } from "./search";

/** Shows the search panel, with some of its fields set. */
export async function showSearch(model: Model, fields: Partial<Query> = {}): Promise<void> {
  const { searchOf } = await import("./search");
  searchOf(model).set(fields);
  model.side.show("Search");
}
