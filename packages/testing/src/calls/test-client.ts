import { toWire } from "@deploywright/model";
import type { Clock, DryRunner, Patcher, TypedPorts } from "@deploywright/operations";
import { type Api, portsOver, type User } from "@deploywright/store";

/** The ports that controllers need, and the test's clock, which controllers that are given this client go by. */
export interface TestClient extends TypedPorts {
  /** The test's clock. Controllers and waits that are given this client go by it. */
  readonly clock: Clock;
}

/** A test cluster's client: a {@link TestClient} that can also patch and dry-run. */
export interface TestClusterClient extends TestClient, Patcher, DryRunner {}

/** A client whose calls are requests to `api`. */
export function createTestClient(clock: Clock, api: Api, user?: User): TestClusterClient {
  const copying: Api = {
    // A call may wait for its turn, and must not see what its caller does to the body meanwhile.
    handle: (request) => api.handle("body" in request ? { ...request, body: toWire(request.body) } : request),
    watch: (request) => api.watch(request),
  };
  return { ...portsOver(copying, { user }), clock };
}
