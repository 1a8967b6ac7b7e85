import { DeploywrightError, getIn, type KubeObject, type Ref } from "@deploywright/model";
import { type Answer, isWriting, type Request, type WatchRequest } from "@deploywright/store";
import type { TestStore } from "../store/test-store.js";
import { type Call, type CallFault, nameCall } from "./call.js";
import { differences } from "./differences.js";
import { LaggingCache } from "./lagging-cache.js";

/** Carries out calls on a store, faults included, and notes in each log entry what happened. */
export class FaultyServer {
  readonly cache: LaggingCache;

  constructor(private readonly store: TestStore) {
    this.cache = new LaggingCache(store);
  }

  /** Whether a real cluster could do this to the call, as things stand. */
  async canSuffer(request: Request | WatchRequest, call: Call, fault: CallFault): Promise<boolean> {
    try {
      if (fault === "staleRead") return request.verb !== "watch" && Boolean(await this.cache.staleAnswer(request));
      if (fault !== "conflict") return true;
      if (!isWriting(request)) return false;
      const stated = "body" in request ? getIn(request.body, ["metadata"]) : request;
      if (request.verb === "create") return Boolean(getIn(stated, ["name"])) && !(await this.stored(call));
      const version = getIn(stated, ["resourceVersion"]);
      return version !== undefined && version === (await this.stored(call))?.metadata.resourceVersion;
    } catch (error) {
      // The call is malformed, and will fail by itself.
      if (error instanceof DeploywrightError) return false;
      throw error;
    }
  }

  async serve(request: Request, call: Call, fault?: CallFault): Promise<Answer> {
    try {
      return await this.answer(request, call, fault);
    } catch (error) {
      call.error = reasonOf(error);
      throw error;
    }
  }

  private async answer(request: Request, call: Call, fault: CallFault | undefined): Promise<Answer> {
    switch (fault) {
      case "serverError":
        throw serverError(call);
      case "lostReply":
        await this.carryOut(request, call).catch(() => {});
        throw new DeploywrightError(
          "UnknownOutcome",
          `${nameCall(call)}: the reply was lost, so it may or may not have been done (injected).`,
        );
      case "conflict":
        // The rival who creates the same object first is, say, the process's own earlier attempt.
        await (call.verb === "create" ? this.carryOut(request, call) : this.store.touch(refIn(call)));
        return this.carryOut(request, call);
      case "staleRead":
        return (await this.cache.staleAnswer(request)) ?? this.store.handle(request);
      default: {
        const answer = await this.carryOut(request, call);
        this.cache.saw(request, answer);
        return answer;
      }
    }
  }

  private async carryOut(request: Request, call: Call): Promise<Answer> {
    if (!isWriting(request)) return this.store.handle(request);
    const before = call.verb === "create" ? undefined : await this.stored(call).catch(() => undefined);
    const answer = await this.store.handle(request);
    const answersWithObject = call.verb !== "delete" && call.subresource === undefined;
    const after = answersWithObject ? answer.object : await this.stored(call);
    if (before && after && call.verb !== "delete")
      call.changes = differences(withoutBookkeeping(before), withoutBookkeeping(after), await this.store.catalog());
    call.changed = before?.metadata.resourceVersion !== after?.metadata.resourceVersion || call.changes.length > 0;
    return answer;
  }

  private stored(call: Call): Promise<KubeObject | undefined> {
    return this.store.client.get(refIn(call));
  }
}

export const serverError = (call: Call): DeploywrightError =>
  new DeploywrightError("InternalError", `${nameCall(call)}: the server failed (injected).`);

export function reasonOf(error: unknown): string {
  const reason = getIn(error, ["reason"]) ?? (error as Error | undefined)?.name;
  return typeof reason === "string" ? reason : "Error";
}

const refIn = ({ apiVersion, kind, namespace, name = "" }: Call): Ref => ({ apiVersion, kind, namespace, name });

function withoutBookkeeping(object: KubeObject): KubeObject {
  const { resourceVersion: _version, generation: _generation, managedFields: _managers, ...metadata } = object.metadata;
  return { ...object, metadata };
}
