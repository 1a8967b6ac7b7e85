import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { DeploywrightError, describeRef, hasReason, OptionChecker } from "@deploywright/model";
import { type Client, type Clock, type Logger, sleep, isAbort, onAbort } from "@deploywright/operations";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import { alreadyRunning, clockFor, randomFor } from "../settings.js";
import { LeaseLock } from "./lease-lock.js";
import { type LeaderTerm, Term } from "./term.js";

/** Options of {@link createLeaderElector}. */
export type LeaderElectorOptions = {
  /** Reads and writes the Lease. */
  readonly client: Client;
  /** The Lease that the replicas compete for. The account needs `get`, `create` and `update` on it. */
  readonly namespace: string;
  /** The Lease's name. It is created if it is missing. */
  readonly name: string;
  /** This replica's name in the Lease. Default: the host name and a random suffix. */
  readonly identity?: string;
  /** How long the others wait after the last renewal that they saw. Default: 15 s. */
  readonly leaseDurationMs?: number;
  /** How long after its last renewal the leader aborts its work. Default: two thirds of the duration. */
  readonly renewDeadlineMs?: number;
  /** The time between renewals, and between tries. Default: a fifth of the deadline. */
  readonly retryPeriodMs?: number;
  /** Gets changes of leadership, and failed calls. Default: nothing is logged. */
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/** An election at one moment. */
export type LeaderStatus = {
  /** Whether `run` is in progress. */
  started: boolean;
  leading: boolean;
  /** The identity that the Lease last showed. */
  leader: string | undefined;
  /** Why the last call about the Lease failed, if it did. */
  error: unknown;
};

/** Lets one of several replicas work at a time. */
export interface LeaderElector {
  /** This replica's name in the Lease. */
  readonly identity: string;
  /**
   * Calls `work` each time that this replica becomes the leader. Its signal aborts on shutdown, and with the reason
   * `LeadershipLost` before the lease can expire; after that the replica stands again. The lease is renewed until
   * `work` has ended, and then released. `work` always gets its term too, for the controllers that it runs.
   *
   * Ends as `work` does, if that ends unasked. Rejects if the Lease is refused from the start, or if `work` is still
   * going when a lost lease expires: the process must then exit.
   */
  run(signal: AbortSignal, work: (signal: AbortSignal, term?: LeaderTerm) => Promise<unknown>): Promise<void>;
  /** Where the election stands, as this replica last saw it. It does no I/O. */
  status(): LeaderStatus;
}

/**
 * Makes a {@link LeaderElector} on a Lease object. Replicas' clocks need not agree, only run at about the same rate,
 * and deleting the Lease does not make two leaders among running replicas.
 *
 * @example
 * await createLeaderElector({ client, namespace: "operators", name: "sites" }).run(shutdown, controller.run);
 */
export function createLeaderElector(options: LeaderElectorOptions): LeaderElector {
  const election = new Election(options);
  return {
    identity: election.identity,
    run: (signal, work) => election.run(signal, work),
    status: () => election.status(),
  };
}

type Work = Parameters<LeaderElector["run"]>[1];

const USER = "Leader election";
const REFUSALS_TO_GIVE_UP = 3;

class Election {
  readonly identity: string;
  private started = false;
  private term: Term | undefined;
  private error: unknown;
  private hasWorked = false;
  private readonly timing: ReturnType<typeof timingOf>;
  private readonly clock: Clock;
  private readonly random: () => number;
  private readonly logger: Logger;
  private readonly lock: LeaseLock;
  private readonly lease: string;

  constructor(options: LeaderElectorOptions) {
    const { client, namespace, name, identity = `${hostname()}_${randomUUID()}` } = options;
    new OptionChecker(`${USER}:`).texts({ namespace, name, identity });
    this.random = randomFor(options.client);
    const ref = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace, name };
    const { leaseDurationMs, renewDeadlineMs } = (this.timing = timingOf(options));
    const clock = (this.clock = clockFor(options));
    this.identity = identity;
    this.lease = describeRef(ref);
    this.logger = scopedLogger(options.logger, { lease: `${namespace}/${name}`, identity });
    this.lock = new LeaseLock({ client, clock, ref, identity, leaseDurationMs, requestTimeoutMs: renewDeadlineMs / 2 });
  }

  status(): LeaderStatus {
    const { started, term, error } = this;
    term?.check();
    const leading = term !== undefined && !term.signal.aborted;
    return { started, leading, leader: this.lock.lastSeen?.spec?.holderIdentity || undefined, error };
  }

  async run(signal: AbortSignal, work: Work): Promise<void> {
    if (this.started) throw alreadyRunning(USER);
    this.started = true;
    try {
      for (let refusals = 0; !signal.aborted;) {
        const askedAt = this.clock.now();
        // Not cut short by the signal: a claim that lands unseen could not be released.
        if ((await this.tryHold()) && (await this.lead(askedAt, signal, work)) === "ended") return;
        refusals = !this.hasWorked && isRefusal(this.error) ? refusals + 1 : 0;
        if (refusals === REFUSALS_TO_GIVE_UP) throw this.error;
        const delayMs = this.timing.retryPeriodMs * (1 + this.random() / 5);
        await sleep(this.clock, delayMs, signal);
        if (!signal.aborted) this.lock.waited(delayMs);
      }
    } finally {
      this.started = false;
    }
  }

  /** Undefined means that the call failed. */
  private async tryHold(signal?: AbortSignal): Promise<boolean | undefined> {
    try {
      const held = await this.lock.tryHold(signal);
      this.error = undefined;
      this.hasWorked = true;
      return held;
    } catch (cause) {
      if (signal?.aborted) return undefined;
      const known = cause instanceof DeploywrightError ? cause : undefined;
      const advice = known?.reason === "Forbidden" ? ". Grant this account get, create and update on leases." : "";
      const message = `Cannot take or renew ${this.lease}: ${messageOf(cause)}${advice}`;
      const details = { code: known?.code, retryable: known?.retryable, cause };
      this.error = new DeploywrightError(known?.reason ?? "ServiceUnavailable", message, details);
      this.logger[isRefusal(cause) ? "error" : "warn"]({ err: this.error }, message);
      return undefined;
    }
  }

  private async lead(askedAt: number, shutdown: AbortSignal, work: Work): Promise<"ended" | "lost"> {
    const term = (this.term = new Term(this.lease, this.clock, this.timing));
    const detach = onAbort(shutdown, () => term.stopWork(shutdown.reason));
    onAbort(term.signal, () => {
      if (term.lost) this.logger.warn({}, messageOf(term.signal.reason));
    });
    term.renewedAt(askedAt);
    const renewing = this.keepRenewing(term);
    try {
      if (!term.work.aborted) {
        this.logger.info({}, `Leading, under ${this.lease}`);
        await Promise.race([term.run(work), term.overstayed]);
      }
    } catch (error) {
      if (!term.work.aborted || !isAbort(error, term.work.reason)) throw error;
    } finally {
      detach();
      term.end();
      await renewing;
      if (!term.lost) await this.release();
    }
    return term.lost ? "lost" : "ended";
  }

  private async keepRenewing(term: Term): Promise<void> {
    for (;;) {
      await sleep(this.clock, this.timing.retryPeriodMs, term.signal);
      if (term.signal.aborted) return;
      const sentAt = this.clock.now();
      const held = await this.tryHold(term.signal);
      if (held === true) term.renewedAt(sentAt);
      if (held === false) term.lose("was taken by another replica");
    }
  }

  private async release(): Promise<void> {
    try {
      await this.lock.release();
      this.logger.info({}, `Released ${this.lease}`);
    } catch (err) {
      this.logger.warn({ err }, `${this.lease} could not be released, and will expire: ${messageOf(err)}`);
    }
  }
}

function timingOf(options: LeaderElectorOptions) {
  const { leaseDurationMs = 15_000 } = options;
  const { renewDeadlineMs = Math.floor((leaseDurationMs * 2) / 3) } = options;
  const { retryPeriodMs = Math.ceil(renewDeadlineMs / 5) } = options;
  const timing = { leaseDurationMs, renewDeadlineMs, retryPeriodMs };
  new OptionChecker(`${USER}:`).atLeast(1, timing);
  if (retryPeriodMs < renewDeadlineMs && renewDeadlineMs < leaseDurationMs && leaseDurationMs < Infinity) return timing;
  const message = `${USER} is only safe with retryPeriodMs < renewDeadlineMs < leaseDurationMs, and they are ${retryPeriodMs}, ${renewDeadlineMs} and ${leaseDurationMs}.`;
  throw new DeploywrightError("BadRequest", message, { field: "renewDeadlineMs" });
}

function isRefusal(error: unknown): boolean {
  return hasReason(error, "Unauthorized", "Forbidden", "NotFound", "UnknownKind", "Invalid", "BadRequest");
}
