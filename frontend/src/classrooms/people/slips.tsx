import { Printer } from "lucide-react";
import { createPortal } from "react-dom";
import { api, body } from "../../api/client";
import { ask } from "../../ui/ask";
import { Button } from "../../ui/Button";
import { Dialog, DialogActions } from "../../ui/Dialog";
import { toast } from "../../ui/toasts";
import { type Classroom, inClassroom } from "../api";

/** Gives these members new passwords, and shows them. Null stands for all who never signed in. */
export async function issueSlips(classroom: Classroom, members: string[] | null): Promise<void> {
  const options = { ...inClassroom(classroom.id), body: { members } };
  const { items } = await body(api.POST("/api/v1/classrooms/{classroom_id}/slips", options));
  if (items.length === 0) return toast("Everyone has signed in, so nobody needs a slip");

  const slips = items.map(({ member_id, name, url, username, password }) => (
    <li key={member_id}>
      <h3>{name}</h3>
      <p className="muted">{classroom.name}</p>
      <dl>
        <dt>Go to</dt>
        <dd>{url}</dd>
        <dt>Username</dt>
        <dd>{username}</dd>
        <dt>Password</dt>
        <dd>{password}</dd>
      </dl>
    </li>
  ));

  void ask((done) => (
    <Dialog title="Sign-in slips" className={items.length > 1 ? "wide-dialog" : ""} onClose={done}>
      <p className="muted">Print or copy the passwords now. They cannot be shown again.</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ul className="slips" aria-label="Slips" tabIndex={0}>
        {slips}
      </ul>
      {/* A dialog prints only what fits on one sheet. */}
      {createPortal(<ul className="slips on-paper">{slips}</ul>, document.body)}
      <DialogActions>
        <Button onClick={() => done()}>Done</Button>
        <Button variant="primary" icon={Printer} data-autofocus onClick={() => print()}>
          Print
        </Button>
      </DialogActions>
    </Dialog>
  ));
}
