import { DeploywrightError, isObject, type JsonObject, parseJson } from "@deploywright/model";
import { checkedController, type HttpReply, isStatus, onAbort, readReply, unknownKind } from "@deploywright/operations";
import type { Call } from "@deploywright/transport";
import type { Connection } from "../connection/connection.js";
import { groupPath, type Resource } from "./paths.js";

type Kinds = Map<string, Resource>;
type LookUp = { kinds: Promise<Kinds>; callers: Set<Call> };

/** What an API server says of a group that it does not serve. Some gateways say the same of everything. */
const PLAIN_NOT_FOUND = /^(?:404 page not found)?\s*$/;

/** Finds a kind's plural and scope, with one request for each API version in use. */
export class Discovery {
  private readonly known = new Map<string, Kinds>();
  private readonly pending = new Map<string, LookUp>();

  constructor(private readonly connection: Connection) {}

  cached(apiVersion: string, kind: string): Resource | undefined {
    return this.known.get(apiVersion)?.get(kind);
  }

  /** Asks the server. A miss is never cached, so a kind is found as soon as its CRD is served. */
  async refresh(call: Call, apiVersion: string, kind: string): Promise<Resource> {
    call.sent = false;
    // A request already under way may be older than the CRD, so only a hit counts.
    const earlier = this.pending.has(apiVersion) ? await this.join(call, apiVersion) : undefined;
    const resource = earlier?.get(kind) ?? (await this.join(call, apiVersion)).get(kind);
    if (resource) return resource;
    throw unknownKind({ apiVersion, kind });
  }

  /** Callers share a look-up, so that one's abort does not fail the others. It sends nothing once all have left. */
  private async join(call: Call, apiVersion: string): Promise<Kinds> {
    const lookUp = this.pending.get(apiVersion) ?? this.begin(call, apiVersion);
    lookUp.callers.add(call);
    try {
      return await call.race(lookUp.kinds);
    } finally {
      lookUp.callers.delete(call);
    }
  }

  private begin(first: Call, apiVersion: string): LookUp {
    const callers = new Set([first]);
    // A caller's term may have ended in a pause, with nothing aborted yet.
    const stop = checkedController(() => {
      for (const call of callers) call.askSignal();
      if ([...callers].every(({ cancelled }) => cancelled)) stop.abort();
    });
    const forget = (): void => {
      if (this.pending.get(apiVersion) === lookUp) this.pending.delete(apiVersion);
    };
    const lookUp = { callers, kinds: this.fetch(apiVersion, stop.signal).finally(forget) };
    this.pending.set(apiVersion, lookUp);
    onAbort(stop.signal, forget);
    return lookUp;
  }

  private async fetch(apiVersion: string, signal: AbortSignal): Promise<Kinds> {
    const path = groupPath(apiVersion);
    const reply = await this.readGroup(apiVersion, signal);
    const { resources } = reply.status === 404 ? { resources: [] } : readReply(reply, { verb: "get" });
    if (!Array.isArray(resources) && resources !== null) {
      throw new DeploywrightError("InternalError", `${this.connection.server} lists no resources at ${path}`);
    }
    const kinds = kindsOf(path, ((resources ?? []) as unknown[]).filter(isObject));
    this.known.set(apiVersion, kinds);
    return kinds;
  }

  /** Throws for a 404 that is a gateway's, since callers take a kind that is not served for one that has no objects. */
  private async readGroup(apiVersion: string, signal: AbortSignal): Promise<HttpReply> {
    const read = (version: string): Promise<HttpReply> =>
      this.connection.read({ method: "GET", path: groupPath(version), subject: version }, signal);
    const reply = await read(apiVersion);
    if (reply.status !== 404 || isStatus(parseJson(reply.text))) return reply;
    const isPlain = PLAIN_NOT_FOUND.test(reply.text);
    const wasServed = Boolean(this.known.get(apiVersion)?.size);
    if (isPlain && (!wasServed || apiVersion === "v1")) return reply;
    // Every API server has the core group. Once that answers, the gateway's bad moment may be over too.
    readReply(!isPlain && wasServed ? reply : await read("v1"), { verb: "get" });
    return read(apiVersion);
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
