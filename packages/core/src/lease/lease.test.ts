import { expect, test } from "@jest/globals";
import { type Lease, leaseStep, type LeaseView, releasedLease } from "./lease.js";

const ref = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace: "n", name: "l" };
const claim = { holderIdentity: "a", acquireTime: "1999-01-01T00:00:00.000000Z" };
const held: Lease = {
  apiVersion: ref.apiVersion,
  kind: ref.kind,
  metadata: { namespace: "n", name: "l", resourceVersion: "7" },
  spec: { ...claim, renewTime: claim.acquireTime, leaseDurationSeconds: 30, leaseTransitions: 2 },
};
const step = (view: Partial<LeaseView>) =>
  leaseStep({
    ref,
    live: held,
    lastSeen: held,
    unchangedForMs: 0,
    identity: "b",
    claim: undefined,
    leaseDurationMs: 1500,
    now: Date.UTC(2030, 0, 1),
    ...view,
  });

test("a Lease that never existed is created, with its duration rounded up", () => {
  const spec = {
    holderIdentity: "b",
    leaseDurationSeconds: 2,
    renewTime: "2030-01-01T00:00:00.000000Z",
    leaseTransitions: 0,
  };
  expect(step({ live: undefined, lastSeen: undefined })).toMatchObject({ action: "create", body: { spec } });
});

test("another's Lease is taken after its own duration by our watch, whatever time it states", () => {
  expect(step({ unchangedForMs: 29_999 })).toEqual({ action: "wait" });
  const body = { metadata: { resourceVersion: "7" }, spec: { holderIdentity: "b", leaseTransitions: 3 } };
  expect(step({ unchangedForMs: 30_000 })).toMatchObject({ action: "update", body });
});

test("deleting a held Lease does not free it early", () => {
  expect(step({ live: undefined }).action).toBe("wait");
  expect(step({ live: undefined, unchangedForMs: 30_000 }).action).toBe("create");
  expect(step({ live: undefined, identity: "a", claim }).action).toBe("create");
});

test("the holder renews, and a twin with the same identity waits", () => {
  expect(step({ identity: "a", claim })).toMatchObject({ body: { spec: { ...claim, leaseTransitions: 2 } } });
  expect(step({ identity: "a" }).action).toBe("wait");
});

test("only the holder releases, and then anyone may take it at once", () => {
  expect(releasedLease(held, { ...claim, holderIdentity: "b" }, 0)).toBeUndefined();
  expect(step({ live: releasedLease(held, claim, 0) }).action).toBe("update");
});
