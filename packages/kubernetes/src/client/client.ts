import { isObject, type KubeObject, type ObjectInput, type Query, type Ref, toWire } from "@deploywright/model";
import {
  assertTarget,
  type Clock,
  type DeleteOptions,
  type FullClient,
  type GetOptions,
  type ListOptions,
  type Logger,
  silentLogger,
  systemClock,
  type WatchOptions,
  type WriteOptions,
} from "@deploywright/operations";
import { Calls, durationOption } from "@deploywright/transport";
import { Connection } from "../connection/connection.js";
import { Credentials } from "../connection/credentials.js";
import type { KubeConfigLike } from "../connection/kube-config.js";
import { Api } from "./api.js";
import { list } from "./list.js";
import { homePath, objectPath, queryString } from "./paths.js";
import { watch } from "./watch.js";

/** Options of {@link createKubernetesClient}. */
export type KubernetesClientOptions = {
  /** The deadline of each call, with its credentials, discovery and waits after a 429. Default 30 s. */
  timeoutMs?: number;
  /** A watch that is silent for this long has stalled, and resumes on a new connection. Default 30 s. */
  watchStallMs?: number;
  /** Gets the server's warnings, and interrupted watches. */
  logger?: Logger;
  clock?: Clock;
};

/**
 * Every port over a real API server, as raw JSON on keep-alive connections. It connects on first use.
 * A write is never sent twice: if its reply is lost, it rejects with `UnknownOutcome`.
 */
export function createKubernetesClient(kubeConfig: KubeConfigLike, options: KubernetesClientOptions = {}): FullClient {
  const timeoutMs = durationOption("timeoutMs", options.timeoutMs, 30_000);
  const watchStallMs = durationOption("watchStallMs", options.watchStallMs, 30_000);
  const credentials = new Credentials(kubeConfig);
  const calls = new Calls(options.clock ?? systemClock);
  const api = new Api(new Connection(credentials, calls, options.logger ?? silentLogger, timeoutMs));

  const client = {
    get: (ref: Ref, { signal }: GetOptions = {}) =>
      api.call("get", ref, signal, (resource) => ({ method: "GET", path: objectPath(resource, ref) })),
    create: (object: ObjectInput, how?: WriteOptions) => write(api, "create", "", object, how),
    update: (object: ObjectInput, how?: WriteOptions) => write(api, "update", "", object, how),
    updateStatus: (object: ObjectInput, how?: WriteOptions) => write(api, "update", "/status", object, how),
    delete: (ref: Ref, how?: DeleteOptions) => remove(api, ref, how),
    list: (query: Query, how?: ListOptions) => list(api, query, how),
    watch: (query: Query, how: WatchOptions = {}) => watch(api, query, how, watchStallMs),
    async close() {
      calls.close();
      credentials.close();
    },
  };
  // The type parameters of the typed ports are the caller's claim about the JSON.
  return client as FullClient;
}

async function write(
  api: Api,
  verb: "create" | "update",
  subresource: "" | "/status",
  input: ObjectInput,
  { fieldManager, signal }: WriteOptions = {},
): Promise<unknown> {
  const object = toWire(input) as KubeObject;
  assertTarget(object);
  const { namespace, ...metadata } = isObject(object.metadata) ? object.metadata : { name: undefined, namespace: "" };
  const target = { apiVersion: object.apiVersion, kind: object.kind, namespace, name: metadata.name };
  return api.call(verb, target, signal, (resource) => {
    const path = verb === "create" ? homePath(resource, namespace) : objectPath(resource, target) + subresource;
    const body = resource.namespaced ? object : { ...object, metadata };
    return { method: verb === "create" ? "POST" : "PUT", path: path + queryString({ fieldManager }), body };
  });
}

async function remove(api: Api, ref: Ref, options: DeleteOptions = {}): Promise<void> {
  const { uid, resourceVersion, propagation, signal } = options;
  const preconditions = uid === undefined && resourceVersion === undefined ? undefined : { uid, resourceVersion };
  const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions, propagationPolicy: propagation };
  await api.call("delete", ref, signal, (resource) => ({ method: "DELETE", path: objectPath(resource, ref), body }));
}
