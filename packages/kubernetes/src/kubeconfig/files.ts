import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DeploywrightError, hasReason, quote } from "@deploywright/model";
import { parseDocumentValues } from "@deploywright/yaml";
import { type Cluster, type Context, readConfig, type Refuse, type User } from "./shape.js";

/** A cluster, user or context. Its relative paths start in `folder`, and `refuse` takes a key within it. */
export type Entry<T> = { value: T; folder: string; refuse: Refuse };

/** One or more kubeconfig files. */
export type Merged = {
  currentContext: Entry<string> | undefined;
  clusters: Map<string, Entry<Cluster>>;
  users: Map<string, Entry<User>>;
  contexts: Map<string, Entry<Context>>;
};

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder",
  EACCES: "this process may not read",
  ENAMETOOLONG: "has too long a name: the value must be a path, and not the file's contents",
};

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

/** The first file to define a name, or the current context, wins. With `mustExist` false, a missing file is skipped. */
export function mergeFiles(paths: readonly string[], mustExist: boolean): Merged {
  const merged: Merged = { currentContext: undefined, clusters: new Map(), users: new Map(), contexts: new Map() };
  for (const path of paths) {
    const refuse: Refuse = (key, problem) => {
      throw new DeploywrightError("BadRequest", `kubeconfig ${path}: ${key} ${problem}.`, { field: key });
    };
    const config = readConfig(parseFile(path, mustExist), refuse);
    if (config.kind && config.kind !== "Config") refuse("kind", 'must be "Config"');
    if (config.apiVersion && config.apiVersion !== "v1") refuse("apiVersion", 'must be "v1"');

    const folder = dirname(resolve(path));
    const add = <Part extends string, T>(
      into: Map<string, Entry<T>>,
      part: Part,
      items: ({ name?: string } & { [_ in Part]?: T })[] = [],
    ): void => {
      const seen = new Set<string>();
      items.forEach((item, index) => {
        const { name = "" } = item;
        const key = `${part}s[${index}]`;
        if (seen.has(name)) refuse(`${key}.name`, `repeats the name ${quote(name)}`);
        seen.add(name);
        const value = (item[part] ?? {}) as T;
        if (!into.has(name))
          into.set(name, { value, folder, refuse: (inner, problem) => refuse(`${key}.${part}.${inner}`, problem) });
      });
    };
    add(merged.clusters, "cluster", config.clusters);
    add(merged.users, "user", config.users);
    add(merged.contexts, "context", config.contexts);
    if (config["current-context"]) merged.currentContext ??= { value: config["current-context"], folder, refuse };
  }
  return merged;
}

function parseFile(path: string, mustExist: boolean): unknown {
  try {
    return parseDocumentValues(readFileSync(path))[0] ?? null;
  } catch (error) {
    if (hasReason(error, "BadRequest", "RequestEntityTooLarge"))
      throw new DeploywrightError("BadRequest", `kubeconfig ${path}: ${error.message}`);
    if (!mustExist && codeOf(error) === "ENOENT") return null;
    if (!codeOf(error)) throw error;
    throw new DeploywrightError("BadRequest", `kubeconfig ${path}: the path names a file that ${problemOf(error)}.`);
  }
}

const problemOf = (error: unknown): string => FILE_PROBLEMS[codeOf(error)] ?? `cannot be read (${codeOf(error)})`;

/** The file that a key names. An error leaves the path out: people paste the credential itself there. */
export function readNamedFile({ folder, refuse }: Entry<unknown>, key: string, path: string): Buffer {
  try {
    return readFileSync(resolve(folder, path));
  } catch (error) {
    const start = resolve(path) === path ? "" : `. A relative path starts in ${folder}`;
    return refuse(key, `names a file that ${problemOf(error)}${start}`);
  }
}

type PemKey = "certificate-authority" | "client-certificate" | "client-key";

/** PEM text that an entry gives inline, as `<key>-data`, or as a file. `key` in the result is the one that it used. */
export function pemSource(entry: Entry<Cluster & User>, key: PemKey): { key: string; read(): Buffer } | undefined {
  const { [key]: path, [`${key}-data` as const]: data } = entry.value;
  if (path && data) entry.refuse(key, `cannot stand beside ${key}-data. Keep one`);
  if (path) return { key, read: () => readNamedFile(entry, key, path) };
  const bytes = data ? Buffer.from(data, "base64") : undefined;
  return bytes && { key: `${key}-data`, read: () => bytes };
}

/** Reads at once, unless given a first value, and on each call. A later failure gives the last good value, as a file may be mid-rotation. */
export function rereading<T>(read: (last: T | undefined) => T, first?: T): () => T {
  let last = first ?? read(undefined);
  return () => {
    try {
      last = read(last);
    } catch (error) {
      if (!(error instanceof DeploywrightError)) throw error;
    }
    return last;
  };
}
