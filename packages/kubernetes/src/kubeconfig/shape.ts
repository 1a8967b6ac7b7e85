// What a kubeconfig may hold. As in kubectl, an unknown key is ignored, null means absent, and a wrong type is an error.
import { isObject } from "@deploywright/model";

type Shape = "string" | "boolean" | "base64" | "any" | readonly [Shape] | { readonly [key: string]: Shape };

type ValueOf<S> = S extends "string" | "base64"
  ? string
  : S extends "boolean"
    ? boolean
    : S extends readonly [infer Item]
      ? ValueOf<Item>[]
      : S extends { readonly "*": infer Item }
        ? Record<string, ValueOf<Item>>
        : S extends object
          ? { [Key in keyof S]?: ValueOf<S[Key]> }
          : unknown;

const CLUSTER = {
  server: "string",
  "tls-server-name": "string",
  "insecure-skip-tls-verify": "boolean",
  "certificate-authority": "string",
  "certificate-authority-data": "base64",
  "proxy-url": "string",
  "disable-compression": "boolean",
  extensions: [{ name: "string", extension: "any" }],
} as const;

const USER = {
  "client-certificate": "string",
  "client-certificate-data": "base64",
  "client-key": "string",
  "client-key-data": "base64",
  token: "string",
  tokenFile: "string",
  username: "string",
  password: "string",
  as: "string",
  "as-uid": "string",
  "as-groups": ["string"],
  "as-user-extra": { "*": ["string"] },
  "auth-provider": { name: "string", config: { "*": "string" } },
  exec: {
    apiVersion: "string",
    command: "string",
    args: ["string"],
    env: [{ name: "string", value: "string" }],
    installHint: "string",
    provideClusterInfo: "boolean",
    interactiveMode: "string",
  },
} as const;

const CONTEXT = { cluster: "string", user: "string", namespace: "string" } as const;

const CONFIG = {
  apiVersion: "string",
  kind: "string",
  "current-context": "string",
  clusters: [{ name: "string", cluster: CLUSTER }],
  users: [{ name: "string", user: USER }],
  contexts: [{ name: "string", context: CONTEXT }],
} as const;

export type Cluster = ValueOf<typeof CLUSTER>;
export type User = ValueOf<typeof USER>;
export type Context = ValueOf<typeof CONTEXT>;
export type Config = ValueOf<typeof CONFIG>;

/** Throws for the key at fault. The problem never quotes a value, as any may be a credential. */
export type Refuse = (key: string, problem: string) => never;

/** The known keys of a parsed kubeconfig, without nulls. */
export const readConfig = (document: unknown, refuse: Refuse): Config => read(document, CONFIG, "", refuse) as Config;

function read(value: unknown, shape: Shape, key: string, refuse: Refuse): unknown {
  if (shape === "any") return value;
  if (shape === "boolean")
    return typeof value === "boolean" ? value : refuse(key, "must be true or false, without quotes");
  if (typeof shape === "string") {
    const text = value ?? "";
    if (typeof text !== "string")
      return refuse(key, `must be a string${typeof text === "object" ? "" : ". Put it in quotes"}`);
    return shape === "string" || isBase64(text)
      ? text
      : refuse(key, "is not base64. It may have been cut short in copying");
  }
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return refuse(key, "must be a list");
    return value.map((item, index) => read(item, shape[0] as Shape, `${key}[${index}]`, refuse));
  }
  if (value !== null && !isObject(value)) return refuse(key || "the file", "must be a map");
  const fields = new Map(Object.entries(shape));
  const entries = Object.entries(value ?? {}).flatMap(([name, child]) => {
    const inner = fields.get("*") ?? fields.get(name);
    return inner && child !== null ? [[name, read(child, inner, key ? `${key}.${name}` : name, refuse)]] : [];
  });
  return Object.fromEntries(entries);
}

function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
}
