import type { DeploywrightError, KubeObject } from "@deploywright/model";
import {
  acceptedAmong,
  concernsOnlyUnknown,
  type Drop,
  dropsAmong,
  isServersIfImmutable,
  type Comparison,
} from "./cluster-work.js";
import type { Difference } from "./diff.js";
import { type Proposal, touchesTemplate, withPartsOf } from "./propose.js";
import { immutableChange } from "./refusal.js";

/** A proposal's differences, sorted into those that a write would change and those that it would not. */
export type Assessment = {
  readonly proposal: Proposal;
  readonly pending: readonly Difference[];
  /** The cluster's work. */
  readonly accepted: readonly Difference[];
  /** What the server dropped, whether it is accepted or the merge has already conceded it. */
  readonly drops: readonly Drop[];
  readonly rollout: boolean;
  /** Why the pending differences take a new object, if they do. */
  readonly refusal: DeploywrightError | undefined;
};

export function assess(proposal: Proposal, comparison: Comparison): Assessment {
  const { intent } = comparison;
  let accepted = acceptedAmong(proposal.differences, comparison);
  let pending = without(proposal.differences, accepted);
  const refusalBut = (kept: readonly Difference[]): DeploywrightError | undefined =>
    refusalOf(withPartsOf(proposal.object, comparison.live.object, kept, intent), comparison);

  let refusal = pending.length > 0 ? refusalBut(accepted) : undefined;
  if (refusal) {
    const servers = pending.filter((difference) => isServersIfImmutable(difference, comparison));
    const unknown = pending.filter((difference) => concernsOnlyUnknown(difference, comparison));
    const doubtful = [...new Set([...accepted, ...servers, ...unknown])];
    if (doubtful.length > accepted.length) refusal = refusalBut(doubtful);
    // In a field that can be edited, the same difference may be a hand edit.
    accepted = [...accepted, ...servers.filter((one) => !refusal && refusalBut(without(doubtful, [one])))];
    pending = without(pending, accepted);
  }

  const rollout = pending.some(
    (difference) => touchesTemplate(difference.path, intent) && !concernsOnlyUnknown(difference, comparison),
  );
  return {
    proposal,
    pending,
    accepted,
    drops: dropsAmong([...proposal.conceded, ...accepted], comparison),
    rollout,
    refusal,
  };
}

export function refusalOf(next: KubeObject, { intent, live }: Comparison): DeploywrightError | undefined {
  return immutableChange(withStatus(next, live.status), withStatus(live.object, live.status), intent);
}

export function withStatus(object: KubeObject, status: unknown): KubeObject {
  return status === undefined ? object : Object.assign({}, object, { status });
}

export function without<T>(all: readonly T[], some: readonly T[]): readonly T[] {
  if (some.length === 0) return all;
  const excluded = new Set(some);
  return all.filter((item) => !excluded.has(item));
}
