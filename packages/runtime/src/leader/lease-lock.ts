import { type Lease, type LeaseClaim, leaseStep, releasedLease } from "@deploywright/core";
import { describeRef, hasReason, type Ref } from "@deploywright/model";
import { type Client, type Clock, readObject, writeObject } from "@deploywright/operations";
import { withTimeout } from "../settings.js";

type Settings = {
  client: Client;
  clock: Clock;
  ref: Ref;
  identity: string;
  leaseDurationMs: number;
  requestTimeoutMs: number;
};

/** One candidate's reads and writes of a Lease. */
export class LeaseLock {
  /** The Lease as it was last seen to exist. */
  lastSeen: Lease | undefined;
  private claim: LeaseClaim | undefined;
  private lastVersion: string | undefined;
  private unchangedForMs = 0;
  /** Whether `lastSeen` is the answer to our own last write, so that the next needs no read. */
  private current = false;

  constructor(private readonly settings: Settings) {}

  /** Time is counted in completed waits, which no other machine's clock, and no jump of ours, can shorten. */
  waited(ms: number): void {
    this.unchangedForMs += ms;
  }

  /** Takes or renews the lease. False means that someone else has it; a rejection, that nobody knows. */
  tryHold(signal?: AbortSignal): Promise<boolean> {
    const { clock, identity, leaseDurationMs } = this.settings;
    const attempt = async (limited: AbortSignal): Promise<boolean> => {
      const live = await this.read(limited);
      const { lastSeen, claim, unchangedForMs } = this;
      const ref = this.settings.ref;
      const step = leaseStep({
        ref,
        live,
        lastSeen,
        unchangedForMs,
        identity,
        claim,
        leaseDurationMs,
        now: clock.now(),
      });
      if (step.action === "wait") return false;
      await this.write(step.action, step.body, limited);
      this.claim = step.claim;
      return true;
    };
    return this.limited(signal, (limited) =>
      attempt(limited).catch((error: unknown) => {
        if (!hasReason(error, "Conflict", "AlreadyExists", "NotFound")) throw error;
        return attempt(limited);
      }),
    );
  }

  /** Gives the lease up, if it is still ours, so that the next leader need not wait for it to expire. */
  release(): Promise<void> {
    return this.limited(undefined, async (signal) => {
      // A renewal that was cut short may have landed.
      this.current = false;
      const body = releasedLease(await this.read(signal), this.claim, this.settings.clock.now());
      if (body !== undefined) await this.write("update", body, signal);
      this.claim = undefined;
      this.current = false;
    });
  }

  private async read(signal: AbortSignal): Promise<Lease | undefined> {
    if (this.current) return this.lastSeen;
    const live = await readObject<Lease>(this.settings.client, this.settings.ref, { fresh: true, signal });
    signal.throwIfAborted();
    this.see(live);
    return live;
  }

  private async write(verb: "create" | "update", body: Lease, signal: AbortSignal): Promise<void> {
    this.current = false;
    const stored = await writeObject(this.settings.client, verb, body, { signal });
    signal.throwIfAborted();
    this.see(stored as Lease);
    this.current = true;
  }

  private see(live: Lease | undefined): void {
    const version = live === undefined ? undefined : JSON.stringify([live.metadata.uid, live.spec]);
    if (version !== this.lastVersion) this.unchangedForMs = 0;
    this.lastVersion = version;
    this.lastSeen = live ?? this.lastSeen;
  }

  /** One stalled connection must not cost the lease. */
  private limited<T>(signal: AbortSignal | undefined, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { clock, ref, requestTimeoutMs } = this.settings;
    return withTimeout({ clock, timeoutMs: requestTimeoutMs, subject: describeRef(ref) }, signal, call);
  }
}
