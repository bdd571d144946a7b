import { Lock, LockOpen, Maximize2, RefreshCw } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { CodeBlock } from "../pages/CodeBlock";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/Dialog";
import { MenuButton, type MenuItem } from "../ui/Menu";
import { plural } from "../ui/plural";
import { attempt } from "../ui/toasts";
import { inClassroom } from "./api";
import { changeClassroom, type StaffProps } from "./staff";
import "./joinCode.css";

const ONLY_THIS_COMPUTER = /^(localhost|.+\.localhost|127\.[\d.]+|\[::1\])$/;

export function JoinCode({ classroom, settings, isTeacher, onChanged }: StaffProps) {
  const { code, join_url, is_open, students } = settings;
  const [isLarge, setLarge] = useState(false);
  const { protocol, host, hostname } = new URL(join_url);
  // Browsers try HTTPS first, so only that can go unsaid.
  const address = `${protocol === "https:" ? "" : `${protocol}//`}${host}/c`;

  async function renew() {
    const body = "The old code and link stop working. Those who have joined stay.";
    if (!(await confirm({ title: "Replace the code?", body, action: "Replace" }))) return;
    await attempt("Could not replace the code", () =>
      api.POST("/api/v1/classrooms/{classroom_id}/code", inClassroom(classroom.id)),
    );
    await onChanged();
  }

  async function toggle() {
    await attempt("Could not change who can join", () =>
      changeClassroom(classroom, { is_open: !is_open }),
    );
    await onChanged();
  }

  const menu: MenuItem[] = [
    { label: "Replace the code", icon: RefreshCw, onSelect: renew },
    {
      label: is_open ? "Close to new students" : "Open to new students",
      icon: is_open ? Lock : LockOpen,
      onSelect: toggle,
    },
  ];

  return (
    <section className="panel join-panel" aria-label="Joining">
      <div>
        <p className="muted">
          {is_open ? `Students go to ${address} and type` : "Closed: nobody new can join with"}
        </p>
        <p className="join-code" data-open={is_open}>
          {code}
        </p>
      </div>
      {is_open && <CodeBlock label="link for joining">{join_url}</CodeBlock>}
      <div className="class-actions">
        {is_open && (
          <Button icon={Maximize2} onClick={() => setLarge(true)}>
            Show on a projector
          </Button>
        )}
        {isTeacher && <MenuButton label="Options for joining" items={menu} />}
      </div>
      {is_open && ONLY_THIS_COMPUTER.test(hostname) && (
        <p className="field-hint">
          This address works only on the server's own computer. To let a class in, start Forkyard
          with <code>FORKYARD_BIND</code> and <code>FORKYARD_URL</code> set.
        </p>
      )}
      {isLarge && (
        <Dialog
          title={`Join ${classroom.name}`}
          className="projector"
          onClose={() => setLarge(false)}
        >
          <p>
            Go to <b>{address}</b> and type
          </p>
          <p className="join-code">{code}</p>
          <p className="muted" role="status">
            {plural(students, "student")} so far
          </p>
        </Dialog>
      )}
    </section>
  );
}
