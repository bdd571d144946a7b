import { ChevronDown, UserMinus } from "lucide-react";
import { type FormEvent, useRef } from "react";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { MenuButton } from "../ui/Menu";
import { type Access, giveRole, type Role, removePerson } from "./api";
import { nameOfLink } from "./Links";
import { RoleSelect } from "./RoleSelect";
import { describeRoles, ROLE_NAMES, ROLES } from "./roles";
import { useWork } from "./useWork";

export interface AccessProps {
  sandboxId: string;
  /** Absent while it loads. */
  access: Access | undefined;
  onChanged(): Promise<void>;
}

export function People({ sandboxId, access, onChanged }: AccessProps) {
  const { busy, problem, run } = useWork();
  const input = useRef<HTMLInputElement>(null);
  const { shares = [], links = [] } = access ?? {};
  const give = (username: string, role: Role) =>
    giveRole(sandboxId, username, role).then(onChanged);

  function add(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const typed = String(form.get("person"));
    void run(async () => {
      await give(typed.trim(), form.get("role") as Role);
      // The next name may be half typed by now.
      if (input.current?.value === typed) input.current.value = "";
    });
  }

  async function remove(username: string, hasLink: boolean) {
    const sure = await confirm({
      title: `Remove ${username}?`,
      body: `Their open pages lose access at once. What they changed or forked stays. ${
        hasLink ? "They can come back by their link until you revoke it." : ""
      }`,
      action: "Remove",
      danger: true,
    });
    if (!sure) return;
    await run(() => removePerson(sandboxId, username).then(onChanged));
    input.current?.focus();
  }

  function row(username: string) {
    const theirs = shares.filter((share) => share.username === username);
    const used = links.filter(({ id }) => theirs.some(({ link_id }) => link_id === id));
    const role = describeRoles(theirs.map((share) => share.role));
    const choices = ROLE_NAMES.map((next) => ({
      label: ROLES[next].name,
      icon: ROLES[next].icon,
      onSelect: () => run(() => give(username, next)),
    }));
    const removal = {
      label: "Remove",
      icon: UserMinus,
      danger: true,
      separated: true,
      onSelect: () => remove(username, used.length > 0),
    };
    return (
      <li key={username} className="share-row">
        <span className="share-avatar" aria-hidden>
          {username[0]}
        </span>
        <strong className="truncate">{username}</strong>
        <span className="share-note truncate">
          {used.length > 0 && `by ${used.map((link) => nameOfLink(link, links)).join(", ")}`}
        </span>
        <span className="share-choice">
          <span>{role}</span>
          <MenuButton
            small
            icon={ChevronDown}
            label={`Change the role of ${username}`}
            items={[...choices, removal]}
          />
        </span>
      </li>
    );
  }

  return (
    <section>
      <h3>People</h3>
      <form className="share-form" onSubmit={add}>
        <input
          ref={input}
          className="input"
          name="person"
          aria-label="Username"
          placeholder="Username"
          pattern=".*[^\s.].*"
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          required
          data-autofocus
        />
        <RoleSelect label="Their role" />
        <Button type="submit" variant="primary" busy={busy}>
          Add
        </Button>
      </form>
      {problem}
      {access && shares.length === 0 && <p className="muted">Only you have access.</p>}
      {shares.length > 0 && (
        <ul className="share-people" aria-label="People">
          {[...new Set(shares.map(({ username }) => username))].sort().map(row)}
        </ul>
      )}
    </section>
  );
}
