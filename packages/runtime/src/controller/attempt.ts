import { setMaxListeners } from "node:events";
import { DeploywrightError, hasReason } from "@deploywright/model";
import { checkedController } from "@deploywright/operations";
import type { LeaderTerm } from "../leader/term.js";

/** A signal that is made when first asked for: one costs more than a whole reconcile that changes nothing. */
class LazySignal {
  private controller: AbortController | undefined;
  ended: { reason: unknown } | undefined;

  constructor(private readonly attempt: Attempt) {}

  get signal(): AbortSignal {
    if (this.controller === undefined) {
      this.controller = checkedController(() => this.attempt.check());
      setMaxListeners(0, this.controller.signal);
      if (this.ended) this.controller.abort(this.ended.reason);
    }
    return this.controller.signal;
  }

  abort(reason: unknown): void {
    this.ended ??= { reason };
    this.controller?.abort(reason);
  }
}

/**
 * One run of one reconcile, and the two ways to stop it. At shutdown it is asked to end, and its client goes on
 * working so that it can. After a timeout or the end of the term, it is cut off.
 */
export class Attempt {
  readonly asked = new LazySignal(this);
  readonly cutOff = new LazySignal(this);
  /** Whether its reconcile has returned. Its client goes on working for whatever that left running. */
  ended = false;
  /** The reasons of the host's errors that called themselves final. */
  private refusals: Set<string> | undefined;

  constructor(
    readonly key: string,
    private readonly term: LeaderTerm | undefined,
  ) {}

  stop(reason: unknown): void {
    this.cutOff.abort(reason);
    this.asked.abort(reason);
  }

  /** Throws once it is cut off. */
  check(): void {
    this.term?.signal.throwIfAborted();
    if (this.cutOff.ended) throw this.cutOff.ended.reason;
  }

  /** Hears of each error from the host. */
  noteError(error: unknown): void {
    if (isFinal(error)) (this.refusals ??= new Set()).add(error.reason);
  }

  /**
   * Whether an error that calls itself final can end with no change to our input. A server's can: policies, webhooks,
   * schemas and gateways change, and answer with any code. So can one about an object that is in the way.
   */
  canOutlast(error: unknown): boolean {
    if (!isFinal(error)) return false;
    // `reconcileAll` reports the failures of a set as one.
    const parts: unknown[] = error.cause instanceof AggregateError ? error.cause.errors : [];
    const isPassing = (part: unknown): boolean => hasReason(part, "NotOwned", "Immutable", ...(this.refusals ?? []));
    return isPassing(error) || parts.some(isPassing);
  }
}

const isFinal = (error: unknown): error is DeploywrightError => error instanceof DeploywrightError && !error.retryable;
