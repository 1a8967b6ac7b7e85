import {
  attempt,
  DeploywrightError,
  describeRef,
  type JsonObject,
  type KubeObject,
  type ObjectInput,
  type Ref,
  type Result,
} from "@deploywright/model";
import { planCreate } from "./create.js";
import { isTerminating, planDelete } from "./delete.js";
import { checkSameObject, identify } from "./identity.js";
import { intentOf, triggersFor } from "./intent.js";
import type { PlanOptions } from "./options.js";
import type { Plan } from "./report.js";
import { isSettled, isSettledAsWritten } from "./settled.js";
import { planUpdate } from "./update.js";

/**
 * Decides what one object needs: nothing, or a create, update, delete or recreate, with the body to send.
 *
 * Guarantees: it changes neither argument; both sides are compared as the server would store them; and
 * an immutable change, or input known to be invalid, is an error here rather than at the server.
 *
 * @param live - The object as the server returned it, managedFields included, or undefined if it does not exist.
 */
export function plan<T extends ObjectInput>(
  desired: T,
  live: ObjectInput | undefined | null,
  options: PlanOptions = {},
): Result<Plan<T>> {
  return attempt(() => decide(desired, (live ?? undefined) as JsonObject | undefined, options) as Plan<T>);
}

function decide(desired: unknown, live: JsonObject | undefined, options: PlanOptions): Plan<KubeObject> {
  const identity = identify(desired, options);
  if (live !== undefined) checkSameObject(live, identity);
  if (options.enabled === false) return planDelete(identity, live, options);

  if (live === undefined && options.onMissing === "fail") {
    throw new DeploywrightError(
      "NotFound",
      `${describeRef(identity.ref)} does not exist. Create it first, or leave out onMissing: "fail".`,
    );
  }
  if (live !== undefined && isTerminating(live)) {
    throw new DeploywrightError(
      "Terminating",
      `${describeRef(identity.ref)} is being deleted. Try again once it is gone.`,
    );
  }
  if (live === undefined) return planCreate(intentOf(desired, identity, options));
  if (isSettledAsWritten(desired as KubeObject, identity, options, live)) return nothingToDo([]);
  const intent = intentOf(desired, identity, options);
  return isSettled(intent, live) ? nothingToDo([...intent.warnings]) : planUpdate(intent, live);
}

function nothingToDo(warnings: string[]): Plan<KubeObject> {
  return { action: "none", changes: [], rollout: false, overridden: [], warnings };
}

/** The Secrets and ConfigMaps that a host must read, and pass to `plan` as `sources`, for the object's rollout triggers. */
export function triggerSourceRefs(desired: ObjectInput, options: PlanOptions = {}): Result<Ref[]> {
  return attempt(() => {
    const identity = identify(desired, options);
    if (options.enabled === false || !options.rolloutTriggers?.length) return [];
    return [
      ...new Map(triggersFor(desired, identity, options).map(({ source }) => [describeRef(source), source])).values(),
    ];
  });
}
