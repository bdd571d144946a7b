import type { Sandbox } from "./api";
import { describeOwnRole, ROLES } from "./roles";
import "./sharing.css";

/** The user's role in somebody else's sandbox. */
export function RoleTag({ sandbox }: { sandbox: Sandbox }) {
  if (sandbox.role === "owner") return null;
  const { icon: Icon, you } = ROLES[sandbox.role];
  return (
    <span className="tag role-tag" title={you}>
      <Icon size={12} aria-hidden />
      {describeOwnRole(sandbox)}
    </span>
  );
}
