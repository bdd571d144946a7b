import { ROLE_NAMES, ROLES } from "./roles";

/** A form's `role`. It starts at the one that gives away least. */
export function RoleSelect({ label }: { label: string }) {
  return (
    <div className="field share-role">
      <select name="role" aria-label={label}>
        {ROLE_NAMES.map((role) => (
          <option key={role} value={role}>
            {ROLES[role].name}
          </option>
        ))}
      </select>
    </div>
  );
}
