import { hooksOf } from "../port/hooks.js";
import type { Host } from "../reconcile/subject.js";
import { clockOf } from "../time/clock.js";

/** A client with some of its methods replaced. */
export function viewOf(client: Host, methods: Partial<Host>): Host {
  const hooks = hooksOf(client);
  const view = {
    fieldManager: client.fieldManager,
    keepsLargeIntegers: client.keepsLargeIntegers,
    clock: clockOf(client),
    onWarnings: hooks.onWarnings?.bind(hooks),
    // It stands in for `get`, so it goes when that is replaced.
    peek: methods.get ? undefined : hooks.peek?.bind(hooks),
    get: client.get.bind(client),
    create: client.create?.bind(client),
    update: client.update?.bind(client),
    delete: client.delete?.bind(client),
    list: client.list?.bind(client),
    dryRun: client.dryRun?.bind(client),
  };
  return { ...view, ...methods };
}
