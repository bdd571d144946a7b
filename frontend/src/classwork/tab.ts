import { BookOpen } from "lucide-react";
import { lazy } from "react";
import type { Model } from "../workbench/model";
import type { TabKind } from "../workbench/registry";
import type { Section } from "./classwork";

export const ASSIGNMENT_TAB: TabKind<null> = {
  name: "assignment",
  place: "beside",
  share: 0.4,
  area: "assignment",
  View: lazy(() => import("./AssignmentPanel")),
  useLabel: () => ({ icon: BookOpen, name: "Assignment" }),
};

export function showPanel({ classwork, dock }: Model, section?: Section, focus = true): void {
  if (section) classwork.choose(section);
  dock.open(ASSIGNMENT_TAB, null, { focus });
}
