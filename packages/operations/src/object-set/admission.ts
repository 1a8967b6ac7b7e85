// A server's admission reads from caches. For a moment it misses a new PriorityClass, or a quota's new limit.
import { type Member, Prerequisites, type Report } from "@deploywright/core";
import { hasReason } from "@deploywright/model";
import { understandError } from "../port/host-error.js";
import type { Host } from "../reconcile/subject.js";
import { sleep } from "../time/clock.js";
import type { SetRun } from "./set-run.js";
import { viewOf } from "./view.js";

const LONGEST_LAG_MS = 5000;
const POLL_MS = 100;

/** What a pass has written, and admission may not have seen yet. */
export class AdmissionLag {
  private readonly prerequisites = new Prerequisites();
  private readonly unseenUntil = new Map<Member, number>();

  constructor(private readonly run: SetRun) {}

  note(member: Member, report: Report): void {
    if (report.action === "none") return;
    this.prerequisites.note(member, report);
    this.unseenUntil.set(member, this.run.clock.now() + LONGEST_LAG_MS);
  }

  /** A client that repeats a refused request. To plan again instead would lose what a recreate carries over. */
  past(client: Host, member: Member): Host {
    if (this.unseenUntil.size === 0) return client;
    return viewOf(client, {
      create: (body, options) => this.untilSeen(member, () => client.create(body, options)),
      update: (body, options) => this.untilSeen(member, () => client.update(body, options)),
      dryRun: client.dryRun && ((...request) => this.untilSeen(member, () => client.dryRun!(...request))),
    });
  }

  private async untilSeen<T>({ ref }: Member, send: () => Promise<T>): Promise<T> {
    const { clock, signal } = this.run;
    const mayBeUnseen = (needed: Member): boolean => clock.now() < this.unseenUntil.get(needed)!;
    for (;;) {
      try {
        return await send();
      } catch (error) {
        const refusal = understandError(error, "update");
        if (!hasReason(refusal, "Forbidden") || !this.prerequisites.namedBy(refusal, ref).some(mayBeUnseen))
          throw error;
        await sleep(clock, POLL_MS, signal);
        if (signal?.aborted) throw error;
      }
    }
  }
}
