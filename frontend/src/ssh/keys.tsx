import { allItems, api, body } from "../api/client";
import { TextAreaField } from "../ui/Field";
import "./ssh.css";

export function listKeys() {
  return allItems((query) => api.GET("/api/v1/ssh-keys", { params: { query } }));
}

/** From a form that holds a `PublicKeyField`, and perhaps a `name`. */
export function addKey(form: FormData) {
  const key = { public_key: String(form.get("public_key")), name: String(form.get("name") ?? "") };
  return body(api.POST("/api/v1/ssh-keys", { body: key }));
}

export function PublicKeyField() {
  return (
    <TextAreaField
      label="Public key"
      name="public_key"
      className="ssh-public-key"
      hint="Paste the contents of ~/.ssh/id_ed25519.pub. If you have no such file, run ssh-keygen -t ed25519 first."
      placeholder="ssh-ed25519 AAAA…"
      rows={4}
      spellCheck={false}
      data-autofocus
      required
    />
  );
}
