import { formatMicroTime, type ObjectMeta, type Ref } from "@deploywright/model";

/** A coordination.k8s.io/v1 Lease. */
export type Lease = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
};

/** What marks a Lease as ours. The identity alone would not do: two replicas can be given the same one. */
export type LeaseClaim = { holderIdentity: string; acquireTime: string };

/** What a candidate knows when it decides. */
export type LeaseView = {
  ref: Ref;
  live: Lease | undefined;
  /** The Lease as it was last seen to exist. */
  lastSeen: Lease | undefined;
  /** How long, at least, this candidate has seen `live` stay the same. */
  unchangedForMs: number;
  identity: string;
  /** Our last claim that the server accepted. */
  claim: LeaseClaim | undefined;
  leaseDurationMs: number;
  now: number;
};

export type LeaseStep = { action: "wait" } | { action: "create" | "update"; body: Lease; claim: LeaseClaim };

/**
 * Whether to take or renew a Lease, and the write that does it.
 * Guarantees: another's lease is taken only after this candidate has seen it unrenewed for its whole duration, even if it
 * was deleted. The times written in it are never compared with `now`, so clocks need not agree.
 */
export function leaseStep(view: LeaseView): LeaseStep {
  const { live, identity, leaseDurationMs } = view;
  const held = (live ?? view.lastSeen)?.spec;
  const ours = isClaimed(held, view.claim) ? view.claim : undefined;
  const validForMs = held?.leaseDurationSeconds ? held.leaseDurationSeconds * 1000 : leaseDurationMs;
  if (ours === undefined && held?.holderIdentity && view.unchangedForMs < validForMs) return { action: "wait" };

  const now = formatMicroTime(view.now);
  const claim = ours ?? { holderIdentity: identity, acquireTime: now };
  const leaseTransitions = held === undefined ? 0 : (held.leaseTransitions ?? 0) + (ours === undefined ? 1 : 0);
  const leaseDurationSeconds = Math.ceil(leaseDurationMs / 1000);
  const spec = { ...live?.spec, ...claim, leaseDurationSeconds, renewTime: now, leaseTransitions };
  if (live !== undefined) return { action: "update", body: { ...live, spec }, claim };
  const { apiVersion, kind, ...metadata } = view.ref;
  return { action: "create", body: { apiVersion, kind, metadata, spec }, claim };
}

/** The Lease without a holder, as client-go leaves one too; undefined if it is not ours to give up. */
export function releasedLease(live: Lease | undefined, claim: LeaseClaim | undefined, now: number): Lease | undefined {
  if (live === undefined || !isClaimed(live.spec, claim)) return undefined;
  return {
    ...live,
    spec: { ...live.spec, holderIdentity: "", leaseDurationSeconds: 1, renewTime: formatMicroTime(now) },
  };
}

function isClaimed(spec: Lease["spec"], claim: LeaseClaim | undefined): boolean {
  return claim !== undefined && spec?.holderIdentity === claim.holderIdentity && spec.acquireTime === claim.acquireTime;
}
