import { mount } from "../ui/mount";
import { CopyButton } from "./CopyButton";

mount(({ embedId, ticket, action }) => {
  if (!embedId || !action) throw new Error("The page names no embed.");
  return <CopyButton embedId={embedId} ticket={ticket || null} action={action} />;
});
