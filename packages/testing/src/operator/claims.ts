import { getIn, refOf } from "@deploywright/model";
import type { Call } from "../calls/call.js";
import type { TestStore } from "../store/test-store.js";

const CLAIMS = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

/**
 * Binds the claims that these calls have created, and resolves to whether there were any to bind. The simulation
 * leaves claims Pending, and a pending claim can neither be ready nor grow.
 */
export async function bindClaims(store: TestStore, calls: readonly Call[]): Promise<boolean> {
  const names = calls.flatMap(({ kind, changed, name }) => (changed && kind === CLAIMS.kind ? [name] : []));
  if (names.length === 0) return false;
  const { items } = await store.client.list(CLAIMS);
  const pending = items.filter(
    (claim) => names.includes(claim.metadata.name) && getIn(claim, ["status", "phase"]) === "Pending",
  );
  for (const claim of pending)
    await store.client.patch(refOf(claim), { status: { phase: "Bound" } }, { type: "merge", subresource: "status" });
  return pending.length > 0;
}
