import {
  DeploywrightError,
  findLargeInteger,
  type JsonObject,
  mayHoldLargeInteger,
  parseJson,
  restoreDigits,
} from "@deploywright/model";
import {
  aboutTarget,
  assertTarget,
  describeTarget,
  isStatus,
  namesAnObject,
  readReply,
  type Target,
  type Verb,
} from "@deploywright/operations";
import { type Call, TransportError } from "@deploywright/transport";
import type { ApiRequest, Connection, Reply } from "../connection/connection.js";
import { Discovery } from "./discovery.js";
import { objectPath, type Resource } from "./paths.js";

/** One call of a port. */
export type Operation = {
  verb: Verb;
  target: Target;
  signal: AbortSignal | undefined;
  subresource?: string | undefined;
  /** Whether it may change something. A dry run does not. */
  isWrite?: boolean;
  /** The object that is sent, so that a Secret's values stay out of errors. */
  about?: object;
  /** In place of `parseJson`, for the reply. */
  parse?: ((text: string) => unknown) | undefined;
};

/** Makes a request from what discovery says of the target's kind. */
type Build = (resource: Resource) => Pick<ApiRequest, "method" | "path" | "contentType"> & { body?: object };

/** The server's answer. Only a get of an absent object has no body. */
export type Answer = { body: JsonObject | undefined; warnings: string[] };

/** Requests by kind rather than by URL, with errors that name their object. */
export class Api {
  readonly discovery: Discovery;

  constructor(readonly connection: Connection) {
    this.discovery = new Discovery(connection);
  }

  async call(operation: Operation, build: Build): Promise<Answer> {
    const { verb, target, signal, isWrite, about } = operation;
    assertTarget(target);
    try {
      const reply = await this.connection.within(signal, (call) => this.sendWhereServed(call, operation, build));
      const { status, text, warnings } = reply;
      if (status === 404 && verb === "get" && isStatus(parseJson(text))) return { body: undefined, warnings };
      const expected = verb === "list" ? undefined : target;
      return { body: readReply(reply, { verb, isWrite, about, expected }, operation.parse), warnings };
    } catch (error) {
      throw signal?.aborted && error === signal.reason ? error : this.explain(error, target, isWrite);
    }
  }

  resolve(call: Call, { apiVersion, kind }: Target): Resource | Promise<Resource> {
    return this.discovery.cached(apiVersion, kind) ?? this.discovery.refresh(call, apiVersion, kind);
  }

  explain(thrown: unknown, target: Target, isWrite = false): unknown {
    const error = thrown instanceof TransportError ? thrown.explain(this.connection.server, isWrite) : thrown;
    return error instanceof DeploywrightError ? aboutTarget(target, error) : error;
  }

  private async sendWhereServed(call: Call, operation: Operation, build: Build): Promise<Reply> {
    const { target, subresource } = operation;
    const resource = await this.resolve(call, target);
    const reply = await this.send(call, operation, resource, build);
    if (reply.status !== 404 || (!subresource && namesAnObject(reply))) return reply;

    // The CRD may be gone, which is not the same as an absent object, or back with another plural or scope.
    const current = await this.discovery.refresh(call, target.apiVersion, target.kind);
    if (subresource && !current.subresources.includes(subresource)) {
      const message = `the kind has no ${subresource} subresource. A CustomResourceDefinition declares one under spec.versions[].subresources.`;
      throw new DeploywrightError("NotFound", message, { retryable: false });
    }
    const hasMoved = current.plural !== resource.plural || current.namespaced !== resource.namespaced;
    return hasMoved ? this.send(call, operation, current, build) : reply;
  }

  private async send(call: Call, operation: Operation, resource: Resource, build: Build): Promise<Reply> {
    const { verb, target, isWrite, about } = operation;
    const request = build(resource);
    const subject = describeTarget(target);
    let body = request.body && JSON.stringify(request.body);
    if (body && verb !== "create" && mayHoldLargeInteger(body) && findLargeInteger(request.body)) {
      body = restoreDigits(body, await this.storedText(call, objectPath(resource, target), subject));
    }
    return this.connection.request(call, { ...request, body, subject, isWrite, about });
  }

  /** The object as the server spells it. A failure here is a read's: nothing has been written. */
  private async storedText(call: Call, path: string, subject: string): Promise<string> {
    try {
      const reply = await this.connection.request(call, { method: "GET", path, subject });
      if (reply.status === 404 && namesAnObject(reply)) return "null";
      readReply(reply, { verb: "get" });
      return reply.text;
    } catch (thrown) {
      const error = thrown instanceof TransportError ? thrown.explain(this.connection.server, false) : thrown;
      if (call.cancelled || !(error instanceof DeploywrightError)) throw error;
      const message = `it holds an integer past 2^53, whose stored digits must be read before a write: ${error.message}`;
      throw new DeploywrightError(error.reason, message, error);
    }
  }
}
