import { DeploywrightError, isObject } from "@deploywright/model";
import { unknownKind } from "@deploywright/operations";
import type { Call } from "@deploywright/transport";
import type { Connection } from "../connection/connection.js";
import { readReply } from "../connection/status.js";
import { groupPath, type Resource } from "./paths.js";

type Kinds = Map<string, Resource>;

/** Finds a kind's plural and scope, with one request for each API version in use. */
export class Discovery {
  private readonly known = new Map<string, Kinds>();
  private readonly pending = new Map<string, Promise<Kinds>>();

  constructor(private readonly connection: Connection) {}

  cached(apiVersion: string, kind: string): Resource | undefined {
    return this.known.get(apiVersion)?.get(kind);
  }

  /** Asks the server. A miss is never cached, so a kind is found as soon as its CRD is served. */
  async refresh(call: Call, apiVersion: string, kind: string): Promise<Resource> {
    call.sent = false;
    // A request already under way may be older than the CRD, so only a hit counts.
    const earlier = this.pending.get(apiVersion);
    const resource =
      (earlier && (await call.race(earlier)).get(kind)) ?? (await call.race(this.shared(apiVersion))).get(kind);
    if (resource) return resource;
    throw unknownKind({ apiVersion, kind });
  }

  private shared(apiVersion: string): Promise<Kinds> {
    let pending = this.pending.get(apiVersion);
    if (!pending) {
      pending = this.fetch(apiVersion).finally(() => this.pending.delete(apiVersion));
      this.pending.set(apiVersion, pending);
    }
    return pending;
  }

  // It runs as a call of its own, so that one caller's abort does not fail the others.
  private async fetch(apiVersion: string): Promise<Kinds> {
    const path = groupPath(apiVersion);
    const reply = await this.connection.read({ method: "GET", path, subject: apiVersion });
    const { resources } = reply.status === 404 ? { resources: [] } : readReply(reply, "get");
    if (!Array.isArray(resources) && resources !== null) {
      throw new DeploywrightError("InternalError", `${this.connection.server} lists no resources at ${path}`);
    }
    const kinds: Kinds = new Map();
    for (const entry of (resources ?? []) as unknown[]) {
      const { name, kind, namespaced } = isObject(entry) ? entry : {};
      if (typeof name !== "string" || typeof kind !== "string" || name.includes("/") || kinds.has(kind)) continue;
      kinds.set(kind, { groupPath: path, plural: name, namespaced: namespaced === true });
    }
    this.known.set(apiVersion, kinds);
    return kinds;
  }
}
