import { hasCode } from "../api/client";
import { ENDED } from "./fork";
import type { Machine } from "./machine";
import { dismiss, notify, part } from "./page";

/** Opens the page where a reader signs in and takes their fork, edits and all. */
export async function keepCopy(machine: Machine, save: () => Promise<void>): Promise<void> {
  try {
    await save();
    await machine.live?.check();
  } catch (error) {
    if (!hasCode(error, ENDED)) throw error;
  }
  const fork = machine.live || machine.hasEdits ? await machine.use(async (fork) => fork) : null;
  const address = new URL(part<HTMLAnchorElement>("keep").href);
  if (fork) address.searchParams.set("fork", fork.grant.copy_ticket);
  const tab = window.open(address);
  if (tab) {
    tab.opener = null;
    return;
  }
  // Saving took so long that the browser no longer counts the click.
  const link = Object.assign(document.createElement("a"), {
    textContent: "Open your copy",
    className: "button small",
    href: address.href,
    target: "_blank",
    onclick: () => void setTimeout(dismiss),
  });
  notify("info", "Your changes are saved.", link);
}
