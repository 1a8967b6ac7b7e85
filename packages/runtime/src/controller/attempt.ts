import { setMaxListeners } from "node:events";
import type { Term } from "../leader/term.js";

/** A signal that is made when first asked for: one costs more than a whole reconcile that changes nothing. */
class LazySignal {
  private controller: AbortController | undefined;
  ended: { reason: unknown } | undefined;

  get signal(): AbortSignal {
    if (this.controller === undefined) {
      this.controller = new AbortController();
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
 * working so that it can. After a timeout or the loss of leadership, it is cut off.
 */
export class Attempt {
  readonly asked = new LazySignal();
  readonly cutOff = new LazySignal();

  constructor(
    readonly key: string,
    private readonly term: Term | undefined,
  ) {}

  stop(reason: unknown): void {
    this.cutOff.abort(reason);
    this.asked.abort(reason);
  }

  /** Throws once it is cut off. */
  check(): void {
    this.term?.check();
    if (this.cutOff.ended) throw this.cutOff.ended.reason;
  }
}
