import type { ControllerHooks, DryRunner, Patcher, Ports } from "@deploywright/operations";
import type { Attempt } from "./attempt.js";
import type { ClientHost } from "./caller.js";
import type { ControllerClient } from "./client.js";
import * as reads from "./reads.js";
import * as writes from "./writes.js";

/** The client for one attempt. Its members are plain functions, so that users may spread it or take it apart. */
export function createCachedClient(host: ClientHost, attempt: Attempt): ControllerClient {
  const caller = { host, attempt };
  const get: Ports["get"] = (ref, options) => reads.get(caller, ref, options);
  const client: Ports & Partial<Patcher & DryRunner> & ControllerHooks & Pick<ControllerClient, "clock"> = {
    fieldManager: host.managers.declaring,
    keepsLargeIntegers: host.client.keepsLargeIntegers,
    clock: host.clock,
    catalog: host.catalog,
    get,
    list: (query, options) => reads.list(caller, query, options),
    watch: (query, options) => reads.watch(caller, query, options),
    create: (object, options) => writes.write(caller, "create", object, options),
    update: (object, options) => writes.write(caller, "update", object, options),
    updateStatus: (object, options) => writes.write(caller, "updateStatus", object, options),
    delete: (ref, options) => writes.remove(caller, ref, options),
    peek(ref) {
      // A wrapper with a `get` of its own must not be bypassed.
      return this.get === get ? reads.peek(caller, ref) : undefined;
    },
    peekControlled: (query, ownerUid) => reads.peekControlled(caller, query, ownerUid),
    onWarnings: host.onWarnings,
    claimFinalizer: host.claimFinalizer,
  };
  if (host.client.patch) client.patch = (ref, body, options) => writes.patch(caller, ref, body, options);
  if (host.client.dryRun) client.dryRun = (verb, object, options) => writes.dryRun(caller, verb, object, options);
  return client as ControllerClient;
}
