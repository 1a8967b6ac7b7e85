import type { KubeObject, Ref } from "@deploywright/model";
import type { Client } from "./ports.js";

// Private arrangements between our own packages. The ports work the same without them, only slower.

/** On a `get` function that reads a cache. It is on the function, so that a client that wraps `get` is not bypassed. */
export const BORROW = Symbol("borrow");

export type Lender = Client["get"] & { [BORROW]?: (ref: Ref) => KubeObject | undefined };

/** The cached object itself, if the client lends it. It never changes, and must not be changed or reach a user. */
export function borrow(client: Pick<Client, "get">, ref: Ref): KubeObject | undefined {
  return (client.get as Lender)[BORROW]?.(ref);
}
