import { UserPlus } from "lucide-react";
import { Button } from "../ui/Button";
import { runCommand } from "../workbench/commands";
import { showDialog } from "../workbench/dialogs";
import { forkSandbox } from "../workbench/lifecycle";
import { type Model, useModel, useSession } from "../workbench/model";
import { type Contributions, registry } from "../workbench/registry";
import type { Phase } from "../workbench/session";
import { takeForkRequest } from "./copying";
import { askAndLeave, canLeave } from "./leaving";
import { ShareDialog } from "./ShareDialog";

const OUT_OF_REACH: Phase[] = ["loading", "deleted", "revoked", "signed_out", "offline"];

export const inReach = ({ session }: Model) => !OUT_OF_REACH.includes(session.phase);

function Share({ onClose }: { onClose(): void }) {
  const session = useSession();
  const { sandbox } = session.state;
  return (
    sandbox && (
      <ShareDialog sandbox={sandbox} onChanged={() => session.refresh()} onClose={onClose} />
    )
  );
}

function ShareButton() {
  const model = useModel();
  if (!useSession().isOwner) return null;
  return (
    <Button
      variant="ghost"
      icon={UserPlus}
      title="Let others view, edit or fork this sandbox"
      aria-haspopup="dialog"
      disabled={!inReach(model)}
      onClick={() => runCommand(model, "sandbox.share")}
    >
      Share
    </Button>
  );
}

async function leave({ session, documents }: Model): Promise<void> {
  await documents.saveAll();
  if (session.state.sandbox && (await askAndLeave(session.state.sandbox))) location.assign("/");
}

/** Closes what the user's role does not, or no longer, let them use. */
function closeForbidden(model: Model): void {
  const { session, side, preview } = model;
  if (!session.state.sandbox || session.canEdit) return;
  if (preview.state.address) preview.close();
  const view = registry.sideViews().find(({ name }) => name === side.state.view);
  if (view?.when?.(model) === false) side.reset();
}

export default {
  headerItems: [{ id: "share", order: 90, View: ShareButton }],
  commands: [
    {
      id: "sandbox.share",
      title: "Sandbox: Share…",
      when: (model) => model.session.isOwner && inReach(model),
      run: () => showDialog((close) => <Share onClose={close} />),
    },
    {
      id: "sandbox.leave",
      title: "Sandbox: Leave",
      when: (model) => canLeave(model) && inReach(model),
      run: leave,
    },
  ],
  start(model) {
    model.session.subscribe(() => closeForbidden(model));
    // Somebody who can open the sandbox has used a link to fork it.
    if (!takeForkRequest()) return;
    const unsubscribe = model.session.subscribe(() => {
      if (!model.session.state.sandbox) return;
      unsubscribe();
      if (!model.session.isOwner) void forkSandbox(model);
    });
  },
} satisfies Contributions;
