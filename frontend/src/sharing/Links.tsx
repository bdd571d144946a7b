import { type FormEvent, useRef } from "react";
import { CodeBlock } from "../pages/CodeBlock";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { createLink, type Link, type Role, revokeLink } from "./api";
import type { AccessProps } from "./People";
import { RoleSelect } from "./RoleSelect";
import { ROLES } from "./roles";
import { useWork } from "./useWork";

const MOST_NAMED = 3;

/** "viewer link", with a number if there are several. */
export function nameOfLink(link: Link, all: Link[]): string {
  const alike = all.filter(({ role }) => role === link.role);
  return `${link.role} link${alike.length > 1 ? ` ${alike.indexOf(link) + 1}` : ""}`;
}

function listNames(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function Links({ sandboxId, access, onChanged }: AccessProps) {
  const { busy, problem, run } = useWork();
  const make = useRef<HTMLButtonElement>(null);
  const { shares = [], links = [] } = access ?? {};

  function create(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const role = new FormData(event.currentTarget).get("role") as Role;
    void run(() => createLink(sandboxId, role).then(onChanged));
  }

  async function revoke(link: Link, users: string[]) {
    const loss = users.length > 0 ? `${listNames(users)} will lose the access that it gave.` : "";
    const sure = await confirm({
      title: `Revoke the ${nameOfLink(link, links)}?`,
      body: `It stops working for good. ${loss}`,
      action: "Revoke",
      danger: true,
    });
    if (!sure) return;
    await run(() => revokeLink(sandboxId, link.id).then(onChanged));
    make.current?.focus();
  }

  function row(link: Link) {
    const { icon: Icon } = ROLES[link.role];
    const name = nameOfLink(link, links);
    const users = shares.flatMap(({ link_id, username }) => (link_id === link.id ? username : []));
    return (
      <li key={link.id}>
        <div className="share-row">
          <Icon size={14} aria-hidden />
          <strong className="share-link-name">{name}</strong>
          <span className="share-note truncate">
            {users.length > 0 ? `used by ${listNames(users)}` : "nobody is here by it"}
          </span>
          <Button
            small
            variant="ghost"
            aria-label={`Revoke the ${name}`}
            onClick={() => revoke(link, users)}
          >
            Revoke
          </Button>
        </div>
        <CodeBlock label={name}>{link.url}</CodeBlock>
      </li>
    );
  }

  return (
    <section>
      <h3>Links</h3>
      <form className="share-form" onSubmit={create}>
        <p className="muted">Whoever opens it and signs in gets:</p>
        <RoleSelect label="The link’s role" />
        <Button ref={make} type="submit" busy={busy}>
          Make a link
        </Button>
      </form>
      {problem}
      {links.length > 0 && (
        <ul className="share-links" aria-label="Links">
          {links.toReversed().map(row)}
        </ul>
      )}
    </section>
  );
}
