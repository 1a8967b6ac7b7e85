import type { OutgoingHttpHeaders } from "node:http";
import { type Entry, pemSource, readNamedFile, rereading } from "./files.js";
import { headerValue, type Identity, type IdentitySource, keyPairProblem } from "./authentication.js";
import type { User } from "./shape.js";

const NOT_FOR_A_HEADER = "holds a line break or another control character";

/** The identity that a user's entry gives without a plugin; undefined if it gives none. Its files are read again for each request. */
export function ownIdentityOf(entry: Entry<User>): IdentitySource | undefined {
  const authorization = authorizationOf(entry);
  const keyPair = keyPairOf(entry);
  if (!authorization && !keyPair) return undefined;
  return { current: () => ({ authorization: authorization?.(), ...keyPair?.() }) };
}

function authorizationOf(entry: Entry<User>): (() => string) | undefined {
  const { value: user, refuse } = entry;
  const { token, tokenFile, username, password = "", "auth-provider": provider } = user;
  const bearer = (key: string, text: string): string =>
    `Bearer ${headerValue(text.trim()) ?? refuse(key, NOT_FOR_A_HEADER)}`;
  const constant = (header: string) => (): string => header;

  if ((token || tokenFile) && (username || password))
    refuse(token ? "token" : "tokenFile", "cannot stand beside username and password. Keep one");
  if (provider && user.exec) refuse("auth-provider", "cannot stand beside exec. Keep one");
  if (tokenFile) {
    const fromFile = (): string =>
      bearer(
        "tokenFile",
        readNamedFile(entry, "tokenFile", tokenFile).toString().trim() || refuse("tokenFile", "names an empty file"),
      );
    // The file comes first, and `token` stands in until it can be read.
    return rereading(fromFile, token ? bearer("token", token) : undefined);
  }
  if (token) return constant(bearer("token", token));
  if (username) return constant(`Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`);
  if (!provider) return undefined;
  const idToken = provider.name === "oidc" ? provider.config?.["id-token"] : undefined;
  if (!idToken) return refuse("auth-provider", "works only as oidc with an id-token. Use an exec plugin");
  return constant(bearer("auth-provider.config.id-token", idToken));
}

function keyPairOf(entry: Entry<User>): (() => Identity) | undefined {
  const cert = pemSource(entry, "client-certificate");
  if (!cert) return undefined;
  const key = pemSource(entry, "client-key") ?? entry.refuse("client-key", `is missing, and ${cert.key} needs it`);
  return rereading<{ cert: Buffer; key: Buffer }>((last) => {
    const pair = { cert: cert.read(), key: key.read() };
    if (last?.cert.equals(pair.cert) && last.key.equals(pair.key)) return last;
    const found = keyPairProblem(pair.cert, pair.key);
    return found ? entry.refuse({ cert, key }[found.half].key, found.problem) : pair;
  });
}

/** The headers that ask the server to treat requests as another user's. */
export function impersonationOf({ value: user, refuse }: Entry<User>): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  function add(key: string, header: string, texts: string[]): void {
    if (texts.length === 0) return;
    if (!user.as) refuse(key, 'needs "as", the user to act as');
    headers[header] = texts.map((text) => headerValue(text) ?? refuse(key, NOT_FOR_A_HEADER));
  }
  add("as", "impersonate-user", user.as ? [user.as] : []);
  add("as-uid", "impersonate-uid", user["as-uid"] ? [user["as-uid"]] : []);
  add("as-groups", "impersonate-group", user["as-groups"] ?? []);
  for (const [name, values] of Object.entries(user["as-user-extra"] ?? {}))
    add("as-user-extra", `impersonate-extra-${escaped(name)}`, values);
  return headers;
}

/** The server undoes percent escapes in the name of an extra. */
function escaped(name: string): string {
  return name.replace(/[^\w.~-]/gu, (character) => Buffer.from(character).toString("hex").replace(/../g, "%$&"));
}
