import { DeploywrightError, getIn, type KubeObject, type Ref } from "@deploywright/model";
import type { TestStore } from "../cluster/test-store.js";
import { type Call, type CallFault, isWrite, nameCall, type Request } from "./call.js";
import { differences } from "./differences.js";
import { LaggingCache } from "./lagging-cache.js";

/** Carries out calls on a store, faults included, and notes in each log entry what happened. */
export class FaultyServer {
  readonly cache: LaggingCache;

  constructor(private readonly store: TestStore) {
    this.cache = new LaggingCache(store);
  }

  /** Whether a real cluster could do this to the call, as things stand. */
  async canSuffer(request: Request, call: Call, fault: CallFault): Promise<boolean> {
    try {
      if (fault === "staleRead")
        return !isWrite(call) && call.verb !== "watch" && (await this.staleAnswer(request)) !== undefined;
      if (fault !== "conflict") return true;
      if (call.verb === "create")
        return Boolean(getIn(request.argument, ["metadata", "name"])) && !(await this.stored(call));
      const version = getIn(call.verb === "delete" ? request.options : getIn(request.argument, ["metadata"]), [
        "resourceVersion",
      ]);
      return isWrite(call) && version !== undefined && version === (await this.stored(call))?.metadata.resourceVersion;
    } catch (error) {
      // The call is malformed, and will fail by itself.
      if (error instanceof DeploywrightError) return false;
      throw error;
    }
  }

  async serve(request: Request, call: Call, fault?: CallFault): Promise<unknown> {
    try {
      return await this.answer(request, call, fault);
    } catch (error) {
      call.error = reasonOf(error);
      throw error;
    }
  }

  private async answer(request: Request, call: Call, fault: CallFault | undefined): Promise<unknown> {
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
        return ((await this.staleAnswer(request)) ?? { answer: await this.send(request) }).answer;
      default: {
        const answer = await this.carryOut(request, call);
        this.cache.saw(request, answer);
        return answer;
      }
    }
  }

  private async carryOut(request: Request, call: Call): Promise<unknown> {
    if (!isWrite(call)) return this.send(request);
    const before = call.verb === "create" ? undefined : await this.stored(call).catch(() => undefined);
    const answer = await this.send(request);
    const after = call.verb === "delete" ? await this.stored(call) : (answer as KubeObject);
    if (before && after && call.verb !== "delete")
      call.changes = differences(withoutBookkeeping(before), withoutBookkeeping(after));
    call.changed = before?.metadata.resourceVersion !== after?.metadata.resourceVersion || call.changes.length > 0;
    return answer;
  }

  send({ verb, argument, options }: Request): Promise<unknown> {
    return (this.store.client[verb] as (argument: unknown, options: unknown) => Promise<unknown>)(argument, options);
  }

  private async staleAnswer(request: Request): Promise<{ answer: unknown } | undefined> {
    return this.cache.staleAnswer(request, await this.send(request));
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
