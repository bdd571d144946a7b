import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useModel } from "../workbench/model";
import { endProcess, type Listening, putService, type Service } from "./api";

/** A service to edit, or a program to make one of. With neither, the form is blank. */
export interface ServiceDraft {
  service?: Service;
  from?: Listening;
}

export function ServiceDialog({ service, from, onClose }: ServiceDraft & { onClose(): void }) {
  const { session, ports } = useModel();
  const taken = ports.state.services.map(({ name }) => name);
  const process = from?.process;
  const initial = service ?? process;

  async function save(form: FormData) {
    const text = (field: string) => String(form.get(field) ?? "").trim();
    const name = service?.name ?? text("name");
    if (!service && taken.includes(name)) throw new Error(`There is already a service ${name}.`);
    if (form.has("replace") && process) {
      // The dialog may have been open for so long that the number is now another process's.
      await ports.reload();
      const holder = ports.find(from.port).listening?.process;
      if (holder?.pid === process.pid) await endProcess(session.id, process.pid);
    }
    await putService(session.id, name, {
      command: text("command"),
      cwd: text("cwd") || null,
      port: Number(text("port")) || null,
      user: service?.user ?? "user",
    });
    await session.refresh();
    await ports.reload();
  }

  const title = from ? `Keep port ${from.port} running` : "New service";
  return (
    <FormDialog
      title={service ? `Edit ${service.name}` : title}
      className="service-dialog"
      action={service ? "Save and restart" : "Start service"}
      onSubmit={save}
      onClose={onClose}
    >
      <p className="muted">It starts now, and again whenever the sandbox does.</p>
      <Field
        label="Command"
        name="command"
        defaultValue={initial?.command}
        placeholder="npm run dev"
        spellCheck={false}
        required
      />
      <Field
        label="Folder"
        name="cwd"
        defaultValue={initial?.cwd ?? ""}
        placeholder="/home/user"
        spellCheck={false}
      />
      <div className="service-fields">
        <Field
          label="Name"
          name="name"
          defaultValue={service?.name ?? (taken.includes("web") ? "" : "web")}
          hint="Lower case, digits, - and _"
          pattern="[a-z0-9][a-z0-9_\-]{0,62}"
          disabled={!!service}
          required
        />
        <Field
          label="Port"
          name="port"
          type="number"
          min={1}
          max={65_535}
          defaultValue={(service ?? from)?.port ?? ""}
          hint="If it opens one"
        />
      </div>
      {process && (
        <label className="checkbox">
          <input type="checkbox" name="replace" defaultChecked />
          End the running copy first, to free the port
        </label>
      )}
      {from && !process && <p className="muted">End the running copy first, to free the port.</p>}
    </FormDialog>
  );
}
