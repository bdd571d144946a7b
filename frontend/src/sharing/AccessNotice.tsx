import { GitFork } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import type { Sandbox } from "./api";
import { COPIED_FROM } from "./copying";
import { LEFT_OUT, ROLES } from "./roles";

function Dismiss({ onClick }: { onClick(): void }) {
  return (
    <Button
      small
      onClick={() => {
        onClick();
        focusArea("terminal");
      }}
    >
      Dismiss
    </Button>
  );
}

/** Says, until it is dismissed, that the user's role has changed, or what their copy lacks. */
export function AccessNotice({ sandbox: { role, owner, is_supervised } }: { sandbox: Sandbox }) {
  const { storage } = useModel();
  const { phase } = useSession();
  const [seenRole, setSeenRole] = useState(role);
  const [source, setSource] = useState(() => storage.read<string>(COPIED_FROM));
  if (phase === "revoked" || phase === "deleted") return null;

  // Staff change their own role in a student's sandbox.
  if (role !== seenRole && !is_supervised && (role === "viewer" || role === "editor")) {
    const { icon, you } = ROLES[role];
    const title = `${owner} made you ${role === "viewer" ? "a viewer" : "an editor"}.`;
    return (
      <Notice
        icon={icon}
        title={title}
        detail={you}
        tone={role === "viewer" ? "warning" : undefined}
      >
        <Dismiss onClick={() => setSeenRole(role)} />
      </Notice>
    );
  }
  if (!source) return null;
  return (
    <Notice
      icon={GitFork}
      title={`This is your own copy of ${source}’s sandbox.`}
      detail={LEFT_OUT}
    >
      <Dismiss
        onClick={() => {
          storage.remove(COPIED_FROM);
          setSource(undefined);
        }}
      />
    </Notice>
  );
}
