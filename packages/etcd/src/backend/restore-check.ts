import { DeploywrightError, hasReason } from "@deploywright/model";
import type { Gateway } from "../gateway/gateway.js";
import type { KeyValue, RangeResponse } from "../gateway/messages.js";

/**
 * Throws Expired if etcd's history is no longer the one that a watch has followed, as after a restore from a snapshot.
 * etcd accepts a watch from a revision that it has yet to reach, and may even have passed it again with other writes.
 */
export async function assertSameHistory(
  gateway: Gateway,
  span: { key: string },
  { after, lastPut }: { after: number; lastPut: KeyValue | undefined },
  signal: AbortSignal | undefined,
): Promise<void> {
  const read = (request: object): Promise<RangeResponse> => gateway.request("/v3/kv/range", request, false, signal);
  // A read is as new as the leader, while the member that took the watch may lag.
  const { header } = await read({ key: span.key, count_only: true });
  if (Number(header.revision) < after) throw restored(after);
  if (!lastPut) return;
  const then = await read({ key: lastPut.key, revision: lastPut.mod_revision }).catch((error: unknown) => {
    // Compacted, so there is no telling.
    if (!hasReason(error, "Expired")) throw error;
  });
  const found = then?.kvs?.[0];
  if (then && (found?.mod_revision !== lastPut.mod_revision || found?.value !== lastPut.value)) throw restored(after);
}

function restored(after: number): DeploywrightError {
  return new DeploywrightError(
    "Expired",
    `etcd does not have the history up to revision ${after}, as after a restore from a snapshot. List again.`,
  );
}
