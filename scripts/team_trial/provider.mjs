// An OpenID provider on loopback, which takes any address and any password: node provider.mjs PORT REDIRECT_URI
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import Provider from "oidc-provider";

const [port, back] = process.argv.slice(2);
const provider = new Provider(`https://127.0.0.1:${port}`, {
  clients: [{ client_id: "...", client_secret: "...", redirect_uris: [back], post_logout_redirect_uris: [back] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  conformIdTokenClaims: false, // Puts the address in the ID token.
  findAccount: (_, email) => ({ accountId: email, claims: () => ({ sub: email, email, email_verified: true }) }),
});
const tls = { cert: readFileSync("claims.pem"), key: readFileSync("claims.key") };
createServer(tls, provider.callback()).listen(port, "127.0.0.1");
