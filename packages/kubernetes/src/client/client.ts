import { durationOption, type ObjectInput, type Query, type Ref } from "@deploywright/model";
import {
  type Clock,
  type DeleteOptions,
  type ClusterClient,
  type GetOptions,
  type ListOptions,
  type Logger,
  type PatchOptions,
  silentLogger,
  systemClock,
  type WatchOptions,
  type WriteOptions,
} from "@deploywright/operations";
import { Calls } from "@deploywright/transport";
import { Connection } from "../connection/connection.js";
import { Credentials } from "../connection/credentials.js";
import type { KubeConfigLike } from "../connection/kube-config.js";
import { Api } from "./api.js";
import { list } from "./list.js";
import { objectPath, type Resource } from "./paths.js";
import { watch } from "./watch.js";
import { dryRun, patch, remove, write } from "./write.js";

/** Options of {@link createKubernetesClient}. */
export type KubernetesClientOptions = {
  /** The deadline of each call, with its credentials, discovery and waits after a 429. Default 30 s. */
  timeoutMs?: number;
  /** A watch that is silent for this long is probed, and resumes on a new connection if it has stalled. Default 30 s. */
  watchStallMs?: number;
  /** Gets the server's warnings, and interrupted watches. */
  logger?: Logger;
  /** Times the deadlines and waits. Default: the system's. */
  clock?: Clock;
};

/**
 * Every port over a real API server, as raw JSON on keep-alive connections. It connects on first use, and stays with one
 * server: after switching the KubeConfig to another, create another client.
 *
 * - It asks the KubeConfig before each request, and once more after a 401. client-node's runs a plugin that gives no
 *   expiry for every request, opens a connection for each request through a `proxy-url`, and ignores HTTPS_PROXY.
 * - A write is never sent twice: without the server's clear word, it rejects with `UnknownOutcome`.
 * - A kind that is not served is `UnknownKind`, and is found as soon as its CRD is.
 * - A cluster-scoped kind's namespace is dropped. `.`, `..` and names with `/` or `%` are refused.
 * - A write that names no `fieldManager` is credited to `deploywright-client`.
 * - The values of a Secret that you send are redacted in errors and warnings. Its previous values cannot be recognised.
 * - An update or patch with an integer past 2^53 first reads the stored digits, and so needs the right to `get`.
 *
 * @example
 * const client = createKubernetesClient(loadKubeConfig(), { logger: console });
 * await reconcile(client, deployment);
 * await client.close();
 */
export function createKubernetesClient(
  kubeConfig: KubeConfigLike,
  options: KubernetesClientOptions = {},
): ClusterClient {
  const timeoutMs = durationOption("timeoutMs", options.timeoutMs, 30_000);
  const watchStallMs = durationOption("watchStallMs", options.watchStallMs, 30_000);
  const credentials = new Credentials(kubeConfig);
  const calls = new Calls(options.clock ?? systemClock);
  const api = new Api(new Connection(credentials, calls, options.logger ?? silentLogger, timeoutMs));

  const client = {
    keepsLargeIntegers: true,
    async get(ref: Ref, { signal }: GetOptions = {}) {
      const build = (resource: Resource) => ({ method: "GET", path: objectPath(resource, ref) }) as const;
      return (await api.call({ verb: "get", target: ref, signal }, build)).body;
    },
    create: async (object: ObjectInput, how?: WriteOptions) =>
      (await write(api, { verb: "create" }, object, how)).object,
    update: async (object: ObjectInput, how?: WriteOptions) =>
      (await write(api, { verb: "update" }, object, how)).object,
    updateStatus: async (object: ObjectInput, how?: WriteOptions) =>
      (await write(api, { verb: "update", subresource: "status" }, object, how)).object,
    patch: (ref: Ref, body: object, how: PatchOptions) => patch(api, ref, body, how),
    dryRun: (verb: "create" | "update", object: ObjectInput, how?: WriteOptions) => dryRun(api, verb, object, how),
    delete: (ref: Ref, how?: DeleteOptions) => remove(api, ref, how),
    list: (query: Query, how?: ListOptions) => list(api, query, how),
    watch: (query: Query, how: WatchOptions = {}) => watch(api, query, how, watchStallMs),
    async close() {
      calls.close();
      credentials.close();
    },
  };
  // The type parameters of the typed ports are the caller's claim about the JSON.
  return client as ClusterClient;
}
