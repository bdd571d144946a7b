import { FileCode } from "lucide-react";
import { NoFile } from "../editor/NoFile";
import type { TabKind } from "../workbench/registry";

/** Holds the code's place in the layout while no file is open. */
export const EMPTY_TAB: TabKind<null> = {
  name: "empty",
  View: NoFile,
  useLabel: () => ({ icon: FileCode, name: "Start", permanent: true }),
  close() {},
  split() {},
};
