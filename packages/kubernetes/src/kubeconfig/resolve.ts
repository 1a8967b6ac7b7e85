import type { OutgoingHttpHeaders } from "node:http";
import { delimiter, join } from "node:path";
import { DeploywrightError, OptionChecker, quote } from "@deploywright/model";
import type { LoadedKubeConfig, LoadKubeConfigOptions } from "../connection/kube-config.js";
import { endpointOf } from "./cluster.js";
import { pluginIdentityOf } from "./exec-plugin.js";
import { type Entry, type Merged, mergeFiles } from "./files.js";
import type { Identity, IdentitySource } from "./authentication.js";
import { podAccount } from "./pod.js";
import type { Variables } from "./proxy.js";
import type { Cluster, Context, User } from "./shape.js";
import { impersonationOf, ownIdentityOf } from "./user.js";

/** What a process finds around it. */
export type Surroundings = { variables: Variables; home: () => string; serviceAccountFolder: string };

type Choice = {
  context: string | undefined;
  namespace: string | undefined;
  cluster: Entry<Cluster>;
  user: Entry<User>;
};

const check = new OptionChecker("loadKubeConfig:");
const LONGEST_PATH = 1024;
const NAMES_SHOWN = 10;

/** `loadKubeConfig`, in the given surroundings. */
export function resolveKubeConfig(options: LoadKubeConfigOptions, surroundings: Surroundings): LoadedKubeConfig {
  for (const name of ["path", "context"] as const) {
    if (typeof (options[name] ?? "") !== "string") throw check.error(name, "must be a string.");
  }
  const { variables, serviceAccountFolder } = surroundings;
  const paths = pathsOf(options.path, surroundings);
  const merged = mergeFiles(paths, Boolean(options.path));
  const pod = podAccount(variables, serviceAccountFolder);
  const name = options.context || merged.currentContext?.value;
  const files = paths.join(", ");

  if (!name) {
    // Whoever names a file means that cluster, and not the one that this process happens to run in.
    if (pod && !options.path) return access({ ...pod, context: undefined }, variables);
    const message =
      merged.contexts.size > 0 || options.path
        ? `kubeconfig ${files}: current-context is not set. Set it, or name a context. ${known(merged.contexts)}.`
        : `no kubeconfig with a current-context was found at ${files}, and this is not a pod with a service account. Set KUBECONFIG, or name a file.`;
    throw new DeploywrightError("BadRequest", message, { field: "current-context" });
  }
  const context = merged.contexts.get(name);
  if (!context) {
    const problem = `names ${quote(name)}, which is not in contexts. ${known(merged.contexts)}`;
    if (!options.context) merged.currentContext?.refuse("current-context", problem);
    throw new DeploywrightError("BadRequest", `kubeconfig ${files}: the context option ${problem}.`, {
      field: "context",
    });
  }
  const namespace = context.value.namespace || pod?.namespace;
  return access({ context: name, namespace, ...entriesOf(context, merged) }, variables);
}

function pathsOf(path: string | undefined, { variables, home }: Surroundings): string[] {
  const given = path || variables.KUBECONFIG;
  if (!given) return [join(home(), ".kube", "config")];
  const paths = path ? [path] : [...new Set(given.split(delimiter))].filter(Boolean);
  // CI systems invite this mistake, and a message about such a "path" would print the credentials.
  if (
    /^\s*\{|\n./.test(given) ||
    paths.some(({ length }) => length > LONGEST_PATH) ||
    /^[A-Za-z0-9+/]{200,}=*$/.test(given)
  ) {
    throw check.error(path ? "path" : "KUBECONFIG", "must be a path, and not the contents of a file.");
  }
  return paths;
}

function entriesOf(context: Entry<Context>, { clusters, users }: Merged): Pick<Choice, "cluster" | "user"> {
  const find = <T>(key: "cluster" | "user", entries: Map<string, Entry<T>>): Entry<T> => {
    const name = context.value[key] ?? "";
    const problem = name ? `names ${quote(name)}, which is not in ${key}s` : "is missing";
    return entries.get(name) ?? context.refuse(key, `${problem}. ${known(entries)}`);
  };
  const cluster = find("cluster", clusters);
  // Plain HTTP carries no credentials, so there an undefined user does no harm.
  const isAnonymous =
    !users.has(context.value.user ?? "") && (!context.value.user || !/^https:/i.test(cluster.value.server ?? ""));
  return { cluster, user: isAnonymous ? { ...context, value: {} } : find("user", users) };
}

function known(entries: Map<string, unknown>): string {
  const names = [...entries.keys()].slice(0, NAMES_SHOWN).map(quote).join(", ");
  return names
    ? `There ${entries.size === 1 ? "is" : "are"} ${names}${entries.size > NAMES_SHOWN ? " and more" : ""}`
    : "There are none";
}

/** Credentials stay in this closure, so that logging the result shows none. */
function access({ context, namespace, cluster, user }: Choice, variables: Variables): LoadedKubeConfig {
  const endpoint = endpointOf(cluster, variables);
  const { address, proxyUrl, tls } = endpoint;
  const headers = impersonationOf(user);
  if (cluster.value["disable-compression"]) headers["accept-encoding"] = "identity";
  let source: IdentitySource | undefined;
  if (address.secure) {
    const plugin = user.value.exec ? pluginIdentityOf(user, cluster.value, endpoint, variables) : undefined;
    source = ownIdentityOf(user) ?? plugin;
  }
  const applied = new WeakMap<object, Identity>();

  return {
    context,
    namespace: namespace || "default",
    getCurrentCluster: () => ({ server: address.display, proxyUrl }),
    async applyToHTTPSOptions(options: { headers?: OutgoingHttpHeaders; signal?: AbortSignal } = {}) {
      const identity = (await source?.current(options.signal)) ?? {};
      applied.set(options, identity);
      const { authorization, ...keyPair } = identity;
      Object.assign(options, tls, keyPair, {
        headers: { ...options.headers, ...headers, ...(authorization ? { authorization } : {}) },
      });
    },
    onUnauthorized(options) {
      const refused = applied.get(options);
      if (refused) source?.forget?.(refused);
    },
  };
}
