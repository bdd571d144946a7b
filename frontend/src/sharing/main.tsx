import { mount } from "../ui/mount";
import { ForkPage } from "./ForkPage";

mount(({ sandboxId }) => {
  if (!sandboxId) throw new Error("The page names no sandbox.");
  return <ForkPage id={sandboxId} />;
});
