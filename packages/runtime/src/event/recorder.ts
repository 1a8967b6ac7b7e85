import {
  admitEvent,
  type EventHistory,
  type EventInput,
  eventRef,
  type EventSeries,
  nextEventObject,
} from "@deploywright/core";
import { type KubeObject, type ObjectInput, refOf, toWire } from "@deploywright/model";
import { callHost, type Client, type Clock, type Logger, readObject, retryOnConflict } from "@deploywright/operations";
import { messageOf, scopedLogger } from "../monitoring/log.js";
import { assertText, clockFor } from "../settings.js";

/** Writes the Events that `kubectl describe` shows. */
export interface EventRecorder {
  /**
   * Records an Event about an object. A repeat raises the count of the Event that is there, and a flood is combined and
   * thinned. It never rejects: an Event that cannot be written is logged and dropped.
   */
  record(this: void, object: ObjectInput, event: EventInput, options?: { signal?: AbortSignal }): Promise<void>;
}

/** Options of {@link createEventRecorder}. */
export type EventRecorderOptions = {
  readonly client: Client;
  /** Who reports: the "From" of `kubectl describe`. */
  readonly component: string;
  readonly logger?: Logger;
  /** Default: the client's `clock` property if it has one, else the system's. */
  readonly clock?: Clock;
};

/** Makes an {@link EventRecorder}. Inside a controller, use `context.recordEvent`. */
export function createEventRecorder(options: EventRecorderOptions): EventRecorder {
  const { client, component } = options;
  assertText("Event recorder", "component", component);
  const log = new EventLog(component, clockFor(options), scopedLogger(options.logger, { component }));
  return { record: (object, event, sent) => log.record(client, object, event, sent) };
}

/** Histories are kept for this many pairs of object and reason, the most recently used. */
const HISTORY_LIMIT = 4096;

export class EventLog {
  private readonly histories = new Map<string, EventHistory>();
  /** The last write to each Event that has any in progress. They go in turn, or they would conflict. */
  private readonly writes = new Map<string, Promise<void>>();

  constructor(
    private readonly component: string,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {}

  get writing(): number {
    return this.writes.size;
  }

  async record(client: Client, object: ObjectInput, event: EventInput, options: { signal?: AbortSignal } = {}) {
    try {
      const { apiVersion, kind, metadata } = object;
      const subject = toWire({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined } }) as KubeObject;
      const series = this.admit(subject, event);
      if (series === undefined) return;
      const id = JSON.stringify(eventRef(series));
      const write = (): Promise<void> => this.write(client, series, options.signal);
      const turn = this.writes.get(id)?.then(write, write) ?? write();
      this.writes.set(id, turn);
      await turn.finally(() => this.writes.get(id) === turn && this.writes.delete(id));
    } catch (err) {
      this.logger.warn({ err, reason: event?.reason }, `An Event could not be recorded: ${messageOf(err)}`);
    }
  }

  private admit(subject: KubeObject, event: EventInput): EventSeries | undefined {
    assertText("Event", "reason", event.reason);
    const about = { ...refOf(subject), uid: subject.metadata.uid };
    for (const field of ["apiVersion", "kind", "name"] as const) assertText("The Event's object", field, about[field]);
    const key = JSON.stringify([about, event.type ?? "Normal", event.reason]);
    const { history, admitted } = admitEvent(this.histories.get(key), event.message, this.clock.now());
    this.histories.delete(key);
    this.histories.set(key, history);
    if (this.histories.size > HISTORY_LIMIT) this.histories.delete(this.histories.keys().next().value as string);
    return (
      admitted && { ...admitted, about, component: this.component, type: event.type ?? "Normal", reason: event.reason }
    );
  }

  private async write(client: Client, series: EventSeries, signal: AbortSignal | undefined): Promise<void> {
    const ref = eventRef(series);
    await retryOnConflict(async (fresh) => {
      const live = await readObject(client, ref, { fresh, signal });
      const body = nextEventObject(series, live, this.clock.now());
      const verb = live === undefined ? "create" : "update";
      await callHost(verb, ref, () => client[verb](body, { fieldManager: this.component, signal }));
    }, signal);
  }
}
