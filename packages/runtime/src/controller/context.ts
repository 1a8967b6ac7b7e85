import type { Query } from "@deploywright/model";
import type { Clock, Logger } from "@deploywright/operations";
import type { Attempt } from "./attempt.js";
import type { ControllerClient } from "./client.js";
import type { ReconcileContext } from "./options.js";

/** A {@link ReconcileContext} whose signal is made only if it is read. Every field is its own, so it can be spread. */
export class Context implements ReconcileContext {
  // One getter for all contexts: an object literal with a getter of its own is far slower to make.
  static readonly #signal: PropertyDescriptor = {
    enumerable: true,
    get(this: Context) {
      return this.#attempt.asked.signal;
    },
  };

  readonly #attempt: Attempt;
  declare readonly signal: AbortSignal;
  readonly clock: Clock;

  constructor(
    attempt: Attempt,
    readonly client: ControllerClient,
    readonly logger: Logger,
    readonly recordEvent: ReconcileContext["recordEvent"],
    readonly missingKinds: readonly Query[] | undefined,
  ) {
    this.#attempt = attempt;
    this.clock = client.clock;
    Object.defineProperty(this, "signal", Context.#signal);
  }
}
