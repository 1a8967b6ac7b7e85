import { DeploywrightError, isObject, type JsonObject } from "@deploywright/model";
import { readReply, unknownKind } from "@deploywright/operations";
import type { Call } from "@deploywright/transport";
import type { Connection } from "../connection/connection.js";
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
    const { resources } = reply.status === 404 ? { resources: [] } : readReply(reply, { verb: "get" });
    if (!Array.isArray(resources) && resources !== null) {
      throw new DeploywrightError("InternalError", `${this.connection.server} lists no resources at ${path}`);
    }
    const kinds = kindsOf(path, ((resources ?? []) as unknown[]).filter(isObject));
    this.known.set(apiVersion, kinds);
    return kinds;
  }
}

/** Of two resources of one kind, the one that can be read is where objects are stored. The other only answers a POST. */
function kindsOf(groupPath: string, entries: JsonObject[]): Kinds {
  const canGet = ({ verbs }: JsonObject): boolean => Array.isArray(verbs) && verbs.includes("get");
  const names = entries.map(({ name }) => String(name));
  const kinds: Kinds = new Map();
  for (const { name, kind, namespaced } of [...entries.filter(canGet), ...entries]) {
    if (typeof name !== "string" || typeof kind !== "string" || name.includes("/") || kinds.has(kind)) continue;
    const subresources = names
      .filter((other) => other.startsWith(`${name}/`))
      .map((other) => other.slice(name.length + 1));
    kinds.set(kind, { groupPath, plural: name, namespaced: namespaced === true, subresources });
  }
  return kinds;
}
