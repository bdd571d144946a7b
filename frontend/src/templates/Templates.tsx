import { Lock, Package, Plus, Trash2, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLoad } from "../api/useLoad";
import { createAndOpen } from "../dashboard/sandboxes";
import { useBusy } from "../dashboard/useBusy";
import { Loaded } from "../pages/Loaded";
import { Section } from "../pages/Section";
import { type Column, Table } from "../pages/Table";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { EmptyState } from "../ui/EmptyState";
import { MenuButton } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { type Build, listTemplates, removeTemplate, share, type Template } from "./api";
import { BuildDialog } from "./BuildDialog";
import { TemplateSummary } from "./Gallery";
import { HistoryDialog } from "./HistoryDialog";
import { NewBuildDialog } from "./NewBuildDialog";

const POLL_MS = 3000;

export function Templates() {
  const templates = useLoad(listTemplates);
  usePolling(templates.reload, POLL_MS);
  const [dialog, setDialog] = useState<ReactNode>();

  function close() {
    setDialog(undefined);
    void templates.reload();
  }
  const showBuild = (build: Build) => setDialog(<BuildDialog build={build} onClose={close} />);
  const showForm = (name?: string, like?: Build["source"]) =>
    setDialog(
      <NewBuildDialog
        templates={templates.data ?? []}
        name={name}
        like={like}
        onStarted={showBuild}
        onClose={close}
      />,
    );
  const showHistory = (template: Template) =>
    setDialog(
      <HistoryDialog
        template={template}
        onShowBuild={showBuild}
        onRebuild={(like) => showForm(template.name, like)}
        onClose={close}
      />,
    );

  const columns: Column<Template>[] = [
    {
      title: "Name",
      cell: ({ name, description, shared }) => (
        <>
          <div className="row-title">
            <span className="truncate">{name}</span>
            {shared && <span className="tag">Shared</span>}
          </div>
          <p className="truncate">{description}</p>
        </>
      ),
    },
    {
      title: "Versions",
      width: 140,
      cell: (template) => (
        <Button small onClick={() => showHistory(template)}>
          {template.version ? `Version ${template.version_number}` : "Not built yet"}
        </Button>
      ),
    },
  ];

  return (
    <Section
      title="Templates"
      about="What a new sandbox starts from. A sandbox keeps the version that it was made on."
      actions={
        <Button variant="primary" icon={Plus} disabled={!templates.data} onClick={() => showForm()}>
          New template
        </Button>
      }
    >
      <Loaded load={templates} what="the templates">
        {(all) => (
          <>
            {all.some(({ is_yours }) => is_yours) ? (
              <div className="template-table">
                <Table
                  label="Your templates"
                  rows={all.filter(({ is_yours }) => is_yours)}
                  rowKey={({ id }) => id}
                  columns={columns}
                  actions={(row) => <Actions template={row} onChanged={templates.reload} />}
                />
              </div>
            ) : (
              <div className="panel">
                <EmptyState icon={Package} title="No templates of your own yet">
                  Choose Save as template in a sandbox's menu, or build one from commands or an
                  image.
                </EmptyState>
              </div>
            )}
            <Cards title="Built in" templates={all.filter(({ owner }) => !owner)} />
            <Cards
              title="Shared by others"
              templates={all.filter((each) => each.owner && !each.is_yours && each.version)}
            />
          </>
        )}
      </Loaded>
      {dialog}
    </Section>
  );
}

function Cards({ title, templates }: { title: string; templates: Template[] }) {
  if (templates.length === 0) return null;
  return (
    <>
      <h2 className="gallery-title">{title}</h2>
      <ul className="gallery" aria-label={title}>
        {templates.map((template) => (
          <li key={template.id} className="template-card">
            <TemplateSummary template={template} />
            <UseButton template={template} />
          </li>
        ))}
      </ul>
    </>
  );
}

function UseButton({ template: { name } }: { template: Template }) {
  const [busy, whileBusy] = useBusy();
  const create = () =>
    whileBusy(attempt("Could not create a sandbox", () => createAndOpen({ template: name })));
  return (
    <Button small busy={busy} aria-label={`New sandbox from ${name}`} onClick={create}>
      New sandbox
    </Button>
  );
}

function Actions({ template, onChanged }: { template: Template; onChanged(): Promise<void> }) {
  const { name, shared } = template;

  async function toggleSharing() {
    const question = {
      title: `Share ${name}?`,
      body: "Everyone on this server can then read every file in all of its versions.",
      action: "Share",
    };
    if (!shared && !(await confirm(question))) return;
    await attempt(`Could not change ${name}`, () => share(template, !shared)).then(onChanged);
  }

  async function askAndDelete() {
    const sure = await confirm({
      title: `Delete ${name}?`,
      body: "All of its versions are gone for good. Sandboxes made from it are not affected.",
      action: "Delete",
      danger: true,
    });
    if (sure) await attempt(`Could not delete ${name}`, () => removeTemplate(template));
    await onChanged();
  }

  return (
    <>
      {template.version && <UseButton template={template} />}
      <MenuButton
        label={`Actions for ${name}`}
        items={[
          shared
            ? { label: "Stop sharing", icon: Lock, onSelect: toggleSharing }
            : { label: "Share with everyone", icon: Users, onSelect: toggleSharing },
          { label: "Delete", icon: Trash2, danger: true, separated: true, onSelect: askAndDelete },
        ]}
      />
    </>
  );
}
