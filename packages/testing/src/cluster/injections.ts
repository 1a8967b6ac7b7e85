import { DeploywrightError, isObject, quote, OptionChecker } from "@deploywright/model";
import type { PatchType } from "@deploywright/operations";
import type { Request, WatchRequest } from "@deploywright/store";
import { type Call, type CallFault, type CallVerb, isFault } from "../calls/call.js";
import type { FaultyServer } from "../calls/server.js";

/** Which calls a fault befalls. A field that is left out matches anything. */
export type CallMatch = {
  /** `update` and `updateStatus` also match patches. No verb matches a dry run, unless `dryRun` is true. */
  readonly verb?: CallVerb;
  /** Only patches of this type. */
  readonly patch?: PatchType;
  /** Only dry runs, or none. */
  readonly dryRun?: boolean;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** How many matching calls to let through first. Default 0. */
  readonly skip?: number;
  /** How many calls it befalls. Default 1. */
  readonly times?: number;
};

type Injection = { match: CallMatch; fault: CallFault | Error; skip: number; times: number };

const FIELDS = ["verb", "patch", "kind", "namespace", "name"] as const;

/** The faults that wait for their calls. */
export class Injections {
  private readonly waiting = new Set<Injection>();

  constructor(private readonly server: FaultyServer) {}

  add(match: CallMatch, fault: CallFault | Error): () => void {
    if (!isObject(fault) && (!isFault(fault) || fault.startsWith("crash"))) {
      const message = `${quote(String(fault))} cannot be injected. Use lostReply, conflict, staleRead, serverError or an Error; checkConvergence tries crashes.`;
      throw new DeploywrightError("BadRequest", message, { field: "fault" });
    }
    const { skip = 0, times = 1 } = match;
    new OptionChecker().atLeast(0, { skip, times });
    const injection = { match, fault, skip, times };
    this.waiting.add(injection);
    return () => void this.waiting.delete(injection);
  }

  /** The fault for this call, if any. One that could not befall it waits for another. */
  async take(request: Request | WatchRequest, call: Call): Promise<CallFault | Error | undefined> {
    for (const injection of this.waiting) {
      const { match, fault } = injection;
      if (FIELDS.some((field) => match[field] !== undefined && match[field] !== call[field])) continue;
      const dryRun = match.dryRun ?? (match.verb === undefined ? undefined : false);
      if (dryRun !== undefined && dryRun !== (call.dryRun ?? false)) continue;
      if (typeof fault === "string" && !(await this.server.canSuffer(request, call, fault))) continue;
      if (injection.skip-- <= 0 && injection.times-- > 0) return fault;
    }
    return undefined;
  }
}
