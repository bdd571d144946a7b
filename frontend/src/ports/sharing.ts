import { Globe, KeyRound, Link, Lock, Signpost, Unlink } from "lucide-react";
import { entranceOf } from "../preview/address";
import { copyText } from "../ui/clipboard";
import { confirm } from "../ui/confirm";
import type { MenuItem } from "../ui/Menu";
import { attempt, toast } from "../ui/toasts";
import type { Model } from "../workbench/model";
import { deleteShared, putShared, type Shared } from "./api";
import type { Port } from "./ports";

/** The menu items that say who gets into a port's preview. Links lead to `path`. */
export function sharingItems(model: Model, port: Port, path = "/"): MenuItem[] {
  const { session, ports } = model;
  const { number, listening, shared } = port;
  const at = ({ url }: { url: string }) => new URL(url + path.slice(1));

  async function share(changes: Partial<Shared>): Promise<Shared | undefined> {
    const { public: isPublic = false, keep_host = false } = { ...shared, ...changes };
    const saved = await attempt(`Could not change port ${number}`, () =>
      putShared(session.id, { port: number, public: isPublic, keep_host }),
    );
    await ports.reloadShared();
    return saved;
  }

  function copyLink() {
    const url = shared?.url ?? listening?.url;
    const link = url ? at({ url }).href : entranceOf(session.id, { port: number, path });
    const who = session.isOwner
      ? "Only you and the sandbox’s editors"
      : "The sandbox’s owner and editors";
    void copy(link, shared?.public ? "Anybody can open it." : `${who} can open it.`);
  }

  async function copyTokenLink() {
    const saved = shared ?? (await share({}));
    if (!saved) return;
    const link = at(saved);
    link.search += `${link.search && "&"}forkyard_token=${saved.token}`;
    await copy(link.href, "Whoever has it can open this port, until you revoke it.");
  }

  async function makePublic() {
    const sure = await confirm({
      title: `Make port ${number} public?`,
      body: "Anybody who has the address can use whatever listens on this port, without signing in. Their visits wake the sandbox.",
      action: "Make public",
    });
    if (!sure) return;
    const saved = await share({ public: true });
    if (!saved) return;
    const onClick = () => copy(at(saved).href, "Anybody can open it.");
    toast(`Port ${number} is public`, { action: { label: "Copy link", onClick } });
  }

  async function revoke() {
    const sure = await confirm({
      title: `Revoke access to port ${number}?`,
      body: "Only you will be able to open it. Links with its token stop working for good.",
      action: "Revoke",
      danger: true,
    });
    if (!sure) return;
    await attempt(`Could not revoke port ${number}`, () => deleteShared(session.id, number));
    await ports.reloadShared();
  }

  async function toggleHost() {
    const saved = await share({ keep_host: !shared?.keep_host });
    if (!saved) return;
    const host = saved.keep_host ? new URL(saved.url).host : `localhost:${number}`;
    toast(`The app now sees the host ${host}`);
  }

  const copyItem = { label: "Copy link", icon: Link, onSelect: copyLink };
  if (!session.isOwner) return [copyItem];
  return [
    copyItem,
    { label: "Copy link with token", icon: KeyRound, onSelect: copyTokenLink },
    shared?.public
      ? { label: "Make private", icon: Lock, onSelect: () => share({ public: false }) }
      : { label: "Make public", icon: Globe, onSelect: makePublic },
    {
      label: shared?.keep_host ? "Send localhost as Host" : "Send the real Host header",
      icon: Signpost,
      onSelect: toggleHost,
    },
    {
      label: "Revoke access",
      icon: Unlink,
      danger: true,
      separated: true,
      disabled: !shared,
      onSelect: revoke,
    },
  ];
}

async function copy(link: string, detail: string): Promise<void> {
  try {
    await copyText(link);
    toast("Link copied", { detail });
  } catch {
    // A browser may refuse, once the click is some time ago.
    prompt(`Copy this link. ${detail}`, link);
  }
}
