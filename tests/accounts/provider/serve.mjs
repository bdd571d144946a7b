// oidc-provider, with its own sign-in and consent pages. It takes any password.
// Usage: node serve.mjs PORT CLIENTS_JSON PEOPLE_FILE
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, clients, people] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: JSON.parse(clients),
  pkce: { required: () => true },
  claims: {
    email: ["email", "email_verified"],
    profile: ["preferred_username", "realm"],
  },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(people))[sub] }),
  }),
});
// Its pages would load a font from another site.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import [^)]*\);/, "");
});
provider.listen(port, "127.0.0.1", () => console.log("listening"));
