import { type Catalog, DeploywrightError } from "@deploywright/model";
import type { Clock, ClusterClient, Logger } from "@deploywright/operations";
import { MemoryBackend } from "./backend/memory-backend.js";
import { createStoreClient } from "./client.js";
import type { AdmissionHook, ConversionHook, ValidatingHook } from "./context/hooks.js";

/** Options of {@link createMemoryClient}. */
export type MemoryClientOptions = {
  /** Custom kinds to serve from the start, as if their CRDs had been installed. Default: the built-in kinds. */
  readonly catalog?: Catalog;
  /** Gives the timestamps. The client sets no timers. */
  readonly clock?: Clock;
  /** Makes uids, generated names, cluster IPs and node ports the same on every run. */
  readonly seed?: number;
  /** Mutating webhooks, run in order on each create, update and patch. */
  readonly admission?: readonly AdmissionHook[];
  /** Validating webhooks, run in order on each write and delete. */
  readonly validating?: readonly ValidatingHook[];
  /** Conversion webhooks. Without one, the versions of a custom kind differ only by their schemas. */
  readonly conversions?: readonly ConversionHook[];
  /** How many changes to each kind are kept for watches and paged lists. Past it they are Expired. Default 10,000. */
  readonly historyLimit?: number;
  /** Gets the warnings that a server would send, such as for an unknown field. */
  readonly logger?: Logger;
};

/**
 * An API server's semantics, in memory: defaults, validation, managedFields, finalizers, garbage collection,
 * patches, dry runs, paging and watches. Every namespace exists, and nothing runs pods.
 *
 * A custom kind exists undeclared, with any fields and a status subresource, until `catalog` or a stored
 * CustomResourceDefinition says more. Such a CRD is established by the write that stores it, and deleting it deletes its
 * objects. A kind or version that a built-in group lacks is `UnknownKind`.
 *
 * Caveats: a bookmark comes after 100 revisions or a minute without an event, once something changes. A few quirks of
 * kube-apiserver are not copied: a claim's first no-op update keeps its resourceVersion, a terminating Service keeps its
 * address, and an apply to a custom resource's scale works.
 *
 * @example
 * const client = createMemoryClient({ catalog: unwrap(createCatalog([widgetCrd])) });
 */
export function createMemoryClient({ historyLimit = 10_000, ...options }: MemoryClientOptions = {}): ClusterClient {
  if (!Number.isInteger(historyLimit) || historyLimit < 1) {
    throw new DeploywrightError("BadRequest", "historyLimit must be a whole number above 0", { field: "historyLimit" });
  }
  return createStoreClient(new MemoryBackend(historyLimit), { ...options, isPrivate: true });
}
