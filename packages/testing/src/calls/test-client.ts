import { type Query, toWire } from "@deploywright/model";
import type { Clock, TypedPorts, WatchEvent, WatchOptions } from "@deploywright/operations";
import { isWrite, type Request } from "./call.js";

/** Every port, and the test's clock, which controllers that are given this client go by. */
export interface TestClient extends TypedPorts {
  readonly clock: Clock;
}

/** A client that hands each call to `handle`, and each watch to `watch`. */
export function createTestClient(
  clock: Clock,
  handle: (request: Request) => Promise<unknown>,
  watch: (query: Query, options?: WatchOptions) => AsyncIterable<WatchEvent>,
): TestClient {
  const verbs = ["get", "list", "create", "update", "updateStatus", "delete"] as const;
  // A call may wait for its turn, and must not see what its caller does to the object meanwhile.
  const methods = verbs.map((verb) => [
    verb,
    async (argument: unknown, options: unknown) =>
      handle({ verb, argument: isWrite({ verb }) ? toWire(argument) : argument, options }),
  ]);
  return { ...Object.fromEntries(methods), watch, clock } as TestClient;
}
