import { Check, Cloud, GitBranch, Plus } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { messageOf } from "../api/client";
import { useLoad } from "../api/useLoad";
import { displayPath, foldersAbove } from "../files/paths";
import { ask } from "../ui/ask";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Spinner } from "../ui/Spinner";
import type { Model } from "../workbench/model";
import { change, run } from "./actions";
import { readBranches } from "./api";
import "./git.css";

const MOST_LISTED = 100;
const ADDRESS = {
  name: "url",
  label: "Address",
  placeholder: "https://github.com/you/project.git",
  hint: "For a private one, give the sandbox a secret such as GITHUB_TOKEN.",
  required: true,
  "data-autofocus": true,
};

function text(form: FormData, name: string): string {
  return String(form.get(name))
    .trim()
    .replace(/^~\/?$/, ".")
    .replace(/^~\//, "");
}

function show({ git, explorer }: Model, { repo }: { repo: string }): void {
  git.pick(repo);
  explorer.expand([repo]);
}

export function clone(model: Model): Promise<void> {
  const submit = async (form: FormData) =>
    show(
      model,
      await change(model, "clone", { url: text(form, "url"), path: text(form, "path") || null }),
    );
  return ask((done) => (
    <FormDialog title="Clone a repository" action="Clone" onSubmit={submit} onClose={() => done()}>
      <Field {...ADDRESS} />
      <Field name="path" label="Folder" placeholder="The repository’s name" />
    </FormDialog>
  ));
}

export function init(model: Model): Promise<void> {
  const { explorer } = model;
  // The selection follows the open file, which is usually deep inside its project.
  const selected = explorer.folderAt(explorer.state.selected);
  const folder = displayPath(foldersAbove(selected)[0] ?? selected);
  const submit = async (form: FormData) =>
    show(model, await change(model, "init", { path: text(form, "path") }));
  return ask((done) => (
    <FormDialog title="Start a repository" action="Start" onSubmit={submit} onClose={() => done()}>
      <Field
        name="path"
        label="Folder"
        hint="In ~ itself, hidden files are left out, because they may hold logins."
        defaultValue={folder}
        required
        data-autofocus
      />
    </FormDialog>
  ));
}

/** Resolves to whether one was added. */
export function addRemote(model: Model): Promise<boolean | undefined> {
  const { chosen: repo, status } = model.git;
  return ask<boolean>((done) => (
    <FormDialog
      title="Add a remote"
      action="Add"
      onClose={() => done()}
      onSubmit={async (form) => {
        await change(model, "remotes", { repo, url: text(form, "url"), name: text(form, "name") });
        done(true);
      }}
    >
      <Field {...ADDRESS} />
      <Field
        name="name"
        label="Name"
        defaultValue={status?.remotes.length ? "" : "origin"}
        required
      />
    </FormDialog>
  ));
}

interface Choice {
  name: string;
  kind: "current" | "local" | "remote" | "new";
}

const ICONS = { current: Check, local: GitBranch, remote: Cloud, new: Plus };

export async function chooseBranch(model: Model, purpose: "switch" | "merge"): Promise<void> {
  await model.session.use();
  const choice = await ask<Choice>((done) => (
    <BranchDialog model={model} purpose={purpose} onChoice={done} />
  ));
  if (choice?.kind === "new") await run(model, "branches", { name: choice.name });
  else if (choice) await run(model, purpose, { branch: choice.name });
}

interface BranchDialogProps {
  model: Model;
  purpose: "switch" | "merge";
  onChoice(choice?: Choice): void;
}

function BranchDialog({ model, purpose, onChoice }: BranchDialogProps) {
  const { data, error } = useLoad(() => readBranches(model.session.id, model.git.chosen ?? "."));
  const [typed, setTyped] = useState("");
  const [place, setPlace] = useState(0);
  const id = useId();
  const name = typed.trim().replaceAll(" ", "-");
  const isSwitch = purpose === "switch";
  const choices = (data ?? [])
    .filter((branch) => branch.name.toLowerCase().includes(name.toLowerCase()))
    .filter((branch) => isSwitch || !branch.is_current)
    .sort((a, b) => +(b.name === name) - +(a.name === name))
    .slice(0, MOST_LISTED)
    .map(({ name, is_current, is_remote }): Choice => {
      return { name, kind: is_current ? "current" : is_remote ? "remote" : "local" };
    });
  if (data && isSwitch && name && choices[0]?.name !== name) choices.push({ name, kind: "new" });

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && choices.length > 0) {
      const next = (place + step + choices.length) % choices.length;
      setPlace(next);
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && choices[place]) onChoice(choices[place]);
    else return;
    event.preventDefault();
  }

  const title = isSwitch ? "Switch branch" : `Merge into ${model.git.status?.branch ?? "HEAD"}`;
  const label = isSwitch ? "Find a branch, or name a new one" : "Find a branch";
  return (
    <Dialog title={title} onClose={() => onChoice()}>
      <input
        className="input"
        role="combobox"
        aria-label={label}
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={choices[place] && `${id}-${place}`}
        placeholder={label}
        spellCheck={false}
        data-autofocus
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setTyped(event.target.value);
          setPlace(0);
        }}
      />
      {!data && (error ? <p role="alert">{messageOf(error)}</p> : <Spinner label="Loading…" />)}
      {data && choices.length === 0 && <p className="muted">There is no such branch.</p>}
      <div
        id={id}
        className="branch-list"
        role="listbox"
        aria-label="Branches"
        hidden={!choices[0]}
      >
        {choices.map((choice, index) => {
          const Icon = ICONS[choice.kind];
          return (
            <button
              key={`${choice.kind} ${choice.name}`}
              id={`${id}-${index}`}
              type="button"
              className="menu-item"
              role="option"
              tabIndex={-1}
              aria-selected={index === place}
              onClick={() => onChoice(choice)}
            >
              <Icon aria-hidden />
              <span className="truncate">
                {choice.kind === "new" ? `Make the branch ${choice.name}` : choice.name}
              </span>
            </button>
          );
        })}
      </div>
    </Dialog>
  );
}
