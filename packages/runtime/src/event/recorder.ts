import type { EventInput } from "@deploywright/core";
import { type ObjectInput, OptionChecker } from "@deploywright/model";
import type { Client, Clock, Logger } from "@deploywright/operations";
import { scopedLogger } from "../monitoring/log.js";
import { clockFor } from "../settings.js";
import { EventWriter } from "./event-writer.js";

/** Writes the Events that `kubectl describe` shows. The account needs `get`, `create` and `update` on events. */
export interface EventRecorder {
  /**
   * Records an Event about an object. It never rejects: an Event that cannot be written is logged and dropped.
   * If the write takes more than a second, it resolves, and the write goes on in the background.
   *
   * For each object, type and reason: a repeat raises the count of the Event that is there, also across restarts. Past
   * ten different messages, new ones share one Event. Past 25 writes there is one every five minutes, and repeats that
   * were held back are added to its count.
   */
  record(this: void, object: ObjectInput, event: EventInput, options?: { signal?: AbortSignal }): Promise<void>;
}

/** Options of {@link createEventRecorder}. */
export type EventRecorderOptions = {
  /** Reads and writes the Events. */
  readonly client: Client;
  /** Who reports: the "From" of `kubectl describe`. */
  readonly component: string;
  /** Gets the Events that could not be written. Default: nothing is logged. */
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/**
 * Makes an {@link EventRecorder}. Inside a controller, use `context.recordEvent`.
 *
 * @example
 * await createEventRecorder({ client, component: "backups" }).record(database, { reason: "Saved", message: "12 GB" });
 */
export function createEventRecorder(options: EventRecorderOptions): EventRecorder {
  const { client, component } = options;
  new OptionChecker("Event recorder:").texts({ component });
  const writer = new EventWriter(component, clockFor(options), scopedLogger(options.logger, { component }));
  return { record: (object, event, sent) => writer.waitBriefly(writer.record(client, object, event, sent)) };
}
