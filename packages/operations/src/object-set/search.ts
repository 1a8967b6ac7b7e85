// Finding a set's objects on the host.
import { definedKind, kindKey, type Location, servedVersionOf } from "@deploywright/core";
import {
  catalogOrBuiltIn,
  CRD_KIND,
  DeploywrightError,
  describeRef,
  getIn,
  groupOf,
  hasReason,
  kindsIn,
  type KubeObject,
  type Query,
} from "@deploywright/model";
import type { Client, Lister, ListOptions } from "../port/ports.js";
import { listAll, readObject } from "../port/read.js";

type Reader = Pick<Client, "get"> & Lister;

/** How to look. A controller's cache answers `controlledBy` from an index, unless told to be `fresh`. */
export type Search = Pick<ListOptions, "controlledBy" | "signal"> & { fresh?: boolean };

/** What a list found, and at which version of its kind. */
export type Listed = { readonly query: Query; readonly items: readonly KubeObject[] };

export async function listObjects(client: Lister, query: Query, { signal, ...hints }: Search): Promise<Listed> {
  const hinted: Lister = { list: (asked, options) => client.list(asked, { ...options, ...hints }) };
  return { query, items: (await listAll(hinted, query, { signal })).items };
}

/** Whether an error says that the server has no such kind. A gateway, or a server that is starting, can say the same. */
export const isUnserved = (error: unknown): error is DeploywrightError => hasReason(error, "UnknownKind", "NotFound");

/**
 * Lists a kind that an inventory names, at another version if its own is no longer served. Gives nothing if the kind
 * is shown to be gone, and its objects with it. Throws what {@link isUnserved} if neither can be done.
 */
export async function listInventoried(client: Reader, query: Query, search: Search): Promise<Listed | undefined> {
  try {
    return await listObjects(client, query, search);
  } catch (error) {
    if (!isUnserved(error)) throw error;
    const { signal } = search;
    const apiVersion = await currentVersionOf(client, query, signal).catch(() => {
      signal?.throwIfAborted();
      return query.apiVersion;
    });
    if (apiVersion === undefined) return undefined;
    if (apiVersion !== query.apiVersion) return listObjects(client, { ...query, apiVersion }, search);
    const message = `${describeRef({ ...query, name: "*" })} could not be listed in ${query.apiVersion}, and nothing shows that its objects are gone`;
    throw new DeploywrightError(error.reason, message, { cause: error });
  }
}

/** The apiVersion at which a kind's objects may still be, or nothing if no part of the cluster defines the kind. */
async function currentVersionOf(
  client: Reader,
  location: Location,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const key = kindKey(location);
  const builtIn = kindsIn(catalogOrBuiltIn(undefined)).filter(
    (entry) => kindKey(entry) === key && !entry.servedAsCustom,
  );
  if (builtIn.length > 0)
    return (builtIn.find(({ apiVersion }) => apiVersion !== location.apiVersion) ?? location).apiVersion;

  const { items } = await listAll(client, CRD_KIND, { signal });
  const definition = items.find((item) => definedKind({ ...item, ...CRD_KIND }) === key);
  if (definition !== undefined) return servedVersionOf(definition) ?? location.apiVersion;

  const group = groupOf(location.apiVersion);
  const name = `${location.apiVersion.slice(group ? group.length + 1 : 0)}.${group}`;
  const service = await readObject(
    client,
    { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", name },
    { signal },
  );
  // The server registers its own groups "onstart". They may have kinds that are newer than our catalog.
  const isBuiltIn = getIn(service, ["metadata", "labels", "kube-aggregator.kubernetes.io/automanaged"]) === "onstart";
  return isBuiltIn || getIn(service, ["spec", "service"]) != null ? location.apiVersion : undefined;
}
