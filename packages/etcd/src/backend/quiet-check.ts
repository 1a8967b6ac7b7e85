import { hasReason } from "@deploywright/model";
import type { Gateway } from "../gateway/gateway.js";
import type { RangeResponse } from "../gateway/messages.js";

// etcd reports progress on a quiet watch after at most two of its 10-minute intervals.
const LONGEST_SILENCE_MS = 25 * 60_000;

/**
 * Tells a quiet watch from a stalled one, by reading whether its keys changed. The gateway has no ping, and simply
 * dialling again would not do: only a connection that stays open learns of progress, and so outlives compaction.
 * A key that came and went leaves no trace here, so its events wait for the next change or for the longest silence.
 */
export class QuietCheck {
  private baseline: { after: number; count: string | undefined; revision: number; since: number } | undefined;

  constructor(
    private readonly gateway: Gateway,
    private readonly span: { key: string; range_end: string },
  ) {}

  /** Whether the keys are as they were at revision `after`. False if that cannot be read. */
  async isQuietSince(after: number, signal: AbortSignal): Promise<boolean> {
    const read = (request: object): Promise<RangeResponse> =>
      this.gateway.request("/v3/kv/range", { ...this.span, ...request }, false, signal);
    const now = this.gateway.calls.clock.now();
    try {
      if (this.baseline?.after !== after) {
        // If that revision is compacted already, dialling again could only end in Expired.
        const { count } = await read({ count_only: true, revision: Math.max(1, after) }).catch((error: unknown) =>
          hasReason(error, "Expired") ? read({ count_only: true }) : Promise.reject(error),
        );
        this.baseline = { after, count, revision: after, since: now };
      }
      const { baseline } = this;
      const { count, header } = await read({ count_only: true });
      if (Number(header.revision) < after) return false;
      if (count !== baseline.count || now - baseline.since > LONGEST_SILENCE_MS) return false;
      // Counting uses only etcd's index. This reads values, so it is skipped while nothing at all is written.
      if (Number(header.revision) === baseline.revision) return true;
      const { kvs = [] } = await read({ min_mod_revision: after + 1, keys_only: true, limit: 1 });
      if (kvs.length === 0) baseline.revision = Number(header.revision);
      return kvs.length === 0;
    } catch {
      return false;
    }
  }
}
