import {
  attempt,
  DeploywrightError,
  describeRef,
  type JsonObject,
  type KubeObject,
  type ObjectInput,
  type Ref,
  type Result,
  withDefaults,
} from "@deploywright/model";
import { planCreate } from "./create.js";
import type { Decision, Hints } from "./decision.js";
import { isTerminating, planDelete } from "./delete.js";
import { checkSameObject, identify, type Identity } from "./identity.js";
import { intentOf, triggersFor } from "./intent.js";
import { observe } from "./observe.js";
import type { PlanOptions } from "./options.js";
import type { Plan } from "./report.js";
import { isSettled, isSettledAsWritten } from "./settled.js";
import { planUpdate } from "./update.js";

/**
 * Decides what one object needs: nothing, or a create, update, delete or recreate, with the body to send.
 *
 * Guarantees: it changes neither argument; both sides are compared as the server would store them; and
 * an immutable change, or input known to be invalid, is an error here rather than at the server. A field that the
 * schema lacks is sent, with a warning, and is never grounds for `Immutable`, a recreate or `rollout`.
 *
 * Caveats: `plan` never hears the server's answer, as `reconcile` does. So it plans an update without effect on every
 * pass for a field that the server drops, a default that the schema lacks, a webhook that reorders a list, and any
 * webhook if the live object has no managedFields.
 *
 * @param live - The object as the server returned it, managedFields included, or undefined if it does not exist.
 * @example
 * const planned = unwrap(plan(desired, await client.get(refOf(desired))));
 * if (planned.action === "update") await client.update(planned.body);
 */
export function plan<T extends ObjectInput>(
  desired: T,
  live: ObjectInput | undefined | null,
  options: PlanOptions = {},
): Result<Plan<T>> {
  return attempt(() => decide(desired, live, options).plan as Plan<T>);
}

/** {@link plan} for a caller who lets the server judge the body, or has heard from it that a change is immutable. */
export function planWithVerdict(
  desired: ObjectInput,
  live: ObjectInput | undefined | null,
  options: PlanOptions,
  verdict: NonNullable<Hints["verdict"]>,
): Result<Plan<KubeObject>> {
  return attempt(() => decide(desired, live, options, { verdict }).plan);
}

const NO_HINTS: Hints = {};

/** {@link plan}, with more in and out. It throws. */
export function decide(
  desired: unknown,
  given: ObjectInput | undefined | null,
  options: PlanOptions,
  hints = NO_HINTS,
): Decision {
  const identity = identify(desired, options);
  const live = (given ?? undefined) as JsonObject | undefined;
  if (live !== undefined) checkSameObject(live, identity);
  if (options.enabled === false) return { plan: planDelete(identity, live, options) };

  const decision = live
    ? decideForLive(desired, live, identity, options, hints)
    : decideForMissing(desired, identity, options, hints);
  const { kind } = identity;
  const { warnings } = decision.plan;
  if (kind.unknown) warnings.push(kind.unknown.message);
  if (kind.warnings) {
    const object = "body" in decision.plan ? withDefaults(decision.plan.body, kind.schema) : live;
    warnings.push(...kind.warnings(object as KubeObject));
  }
  return decision;
}

function decideForMissing(desired: unknown, identity: Identity, options: PlanOptions, hints: Hints): Decision {
  if (options.onMissing !== "fail") return { plan: planCreate(intentOf(desired, identity, options), hints) };
  const message = `${describeRef(identity.ref)} does not exist. Create it first, or leave out onMissing: "fail".`;
  throw new DeploywrightError("NotFound", message);
}

function decideForLive(
  desired: unknown,
  live: JsonObject,
  identity: Identity,
  options: PlanOptions,
  hints: Hints,
): Decision {
  if (isTerminating(live))
    throw new DeploywrightError(
      "Terminating",
      `${describeRef(identity.ref)} is being deleted. Try again once it is gone.`,
    );
  const maySkip = hints.verdict !== "recreate";
  if (maySkip && isSettledAsWritten(desired as KubeObject, identity, options, live)) return nothingToDo([]);
  const intent = intentOf(desired, identity, options, live);
  if (maySkip && isSettled(intent, live)) return nothingToDo([...intent.warnings]);
  return planUpdate({ intent, live: observe(live, intent, hints.remembered) }, hints);
}

function nothingToDo(warnings: string[]): Decision {
  return { plan: { action: "none", changes: [], rollout: false, overridden: [], warnings } };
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
