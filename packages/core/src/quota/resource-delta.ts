import { attempt, type Result, type StringMap } from "@deploywright/model";
import { formatAmounts } from "./amounts.js";
import { footprintChange, peakDelta, type ResourceOptions, settledDelta } from "./footprint.js";

/** Signed quantities by resource name. A resource that either side names is listed, with "0" if it does not change. */
export type ResourceDelta = { requests: StringMap; limits: StringMap };

/**
 * What replacing `live` with `desired` adds to a namespace's requests and limits once the rollout is over,
 * by Kubernetes' own rule for a pod. An omitted replica count keeps the live one. A kind without pods costs nothing.
 *
 * A pod costs the larger of its containers plus sidecars, and of each init container plus the sidecars before it.
 * Pod-level resources replace that, overhead is added, and a missing request takes the limit. A Job or CronJob counts
 * the pods of one run, and none if it is suspended or finished. A new DaemonSet needs the option `nodes`.
 * To count what the planner keeps, such as others' sidecars, pass a plan's `body` as `desired`.
 */
export function resourceDelta(
  desired: object,
  live?: object | null,
  options: ResourceOptions = {},
): Result<ResourceDelta> {
  return measure(desired, live, options, settledDelta);
}

/** The most that the same change can add at any moment of its rollout, surge included. No amount is negative. */
export function peakResourceDelta(
  desired: object,
  live?: object | null,
  options: ResourceOptions = {},
): Result<ResourceDelta> {
  return measure(desired, live, options, peakDelta);
}

function measure(
  desired: object,
  live: object | null | undefined,
  options: ResourceOptions,
  delta: typeof settledDelta,
): Result<ResourceDelta> {
  return attempt(() => {
    const change = footprintChange(desired, live, options);
    const of = (side: keyof ResourceDelta): StringMap =>
      formatAmounts(delta(change, change.before.pod[side], change.after.pod[side]));
    return { requests: of("requests"), limits: of("limits") };
  });
}
