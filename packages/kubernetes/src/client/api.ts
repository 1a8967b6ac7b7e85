import { DeploywrightError, equal, type JsonObject } from "@deploywright/model";
import { aboutTarget, assertTarget, describeTarget, type Target, type Verb } from "@deploywright/operations";
import { type Call, TransportError } from "@deploywright/transport";
import type { ApiRequest, Connection } from "../connection/connection.js";
import { isWrite, namesAnObject, readReply } from "../connection/status.js";
import { Discovery } from "./discovery.js";
import type { Resource } from "./paths.js";

/** Requests by kind rather than by URL, with errors that name their object. */
export class Api {
  readonly discovery: Discovery;

  constructor(readonly connection: Connection) {
    this.discovery = new Discovery(connection);
  }

  /** The server's answer to the request that `build` makes from what discovery says of the target's kind. */
  async call(
    verb: Verb,
    target: Target,
    signal: AbortSignal | undefined,
    build: (resource: Resource) => Omit<ApiRequest, "subject">,
  ): Promise<JsonObject | undefined> {
    assertTarget(target);
    const { connection } = this;
    const subject = describeTarget(target);
    try {
      return await connection.within(signal, async (call) => {
        const resource = await this.resolve(call, target);
        let request = { ...build(resource), subject };
        let reply = await connection.request(call, request);
        if (reply.status === 404 && !namesAnObject(reply)) {
          // The CRD may be gone, which is not the same as an absent object, or back with another plural or scope.
          const current = await this.discovery.refresh(call, target.apiVersion, target.kind);
          if (!equal(current, resource)) {
            request = { ...build(current), subject };
            reply = await connection.request(call, request);
          }
        }
        return reply.status === 404 && verb === "get" ? undefined : readReply(reply, verb, request.body);
      });
    } catch (error) {
      throw signal?.aborted && error === signal.reason ? error : this.explain(error, verb, target);
    }
  }

  resolve(call: Call, { apiVersion, kind }: Target): Resource | Promise<Resource> {
    return this.discovery.cached(apiVersion, kind) ?? this.discovery.refresh(call, apiVersion, kind);
  }

  explain(thrown: unknown, verb: Verb, target: Target): unknown {
    const error = thrown instanceof TransportError ? thrown.explain(this.connection.server, isWrite(verb)) : thrown;
    return error instanceof DeploywrightError ? aboutTarget(target, error) : error;
  }
}
