import { DeploywrightError } from "@deploywright/model";
import type { Clock, FullClient, Logger } from "@deploywright/operations";
import { MemoryBackend } from "./backend/memory-backend.js";
import { createStoreClient } from "./client.js";
import type { AdmissionHook } from "./write/admission.js";

/** Options of {@link createMemoryClient}. */
export type MemoryClientOptions = {
  /** Gives the timestamps. The client sets no timers. */
  readonly clock?: Clock;
  /** Makes uids, generated names, cluster IPs and node ports the same on every run. */
  readonly seed?: number;
  /** Mutating webhooks, run in order on each create and update. */
  readonly admission?: readonly AdmissionHook[];
  /** How many changes to each kind are kept for watches and paged lists. Past it they are Expired. Default 10,000. */
  readonly historyLimit?: number;
  /** Gets the warnings that a server would send, such as for an unknown field. */
  readonly logger?: Logger;
};

/**
 * An API server's semantics, in memory: defaults, validation, managedFields, finalizers, garbage collection,
 * paging and watches. Every namespace and custom kind exists undeclared. Nothing runs pods.
 */
export function createMemoryClient({ historyLimit = 10_000, ...options }: MemoryClientOptions = {}): FullClient {
  if (!Number.isInteger(historyLimit) || historyLimit < 1) {
    throw new DeploywrightError("BadRequest", "historyLimit must be a whole number above 0", { field: "historyLimit" });
  }
  return createStoreClient(new MemoryBackend(historyLimit), { ...options, isPrivate: true });
}
