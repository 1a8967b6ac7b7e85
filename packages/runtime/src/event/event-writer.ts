import {
  admitEvent,
  type EventHistory,
  type EventInput,
  eventRef,
  type EventSeries,
  nextEventObject,
} from "@deploywright/core";
import {
  describeRef,
  hashText,
  type KubeObject,
  type ObjectInput,
  OptionChecker,
  refOf,
  toWire,
} from "@deploywright/model";
import {
  type Client,
  type Clock,
  type Logger,
  readObject,
  retryOnConflict,
  sleep,
  systemClock,
  writeObject,
} from "@deploywright/operations";
import { messageOf } from "../monitoring/log.js";
import { withTimeout } from "../settings.js";

/** Histories are kept for this many pairs of object and reason, the most recently used. */
const HISTORY_LIMIT = 4096;
/** Events past this many that wait are dropped, as in client-go. */
export const PENDING_LIMIT = 1000;
/** So a stalled endpoint takes only this many connections. Writes of one Event share a lane, or they would conflict. */
const LANES = 4;
const WRITE_TIMEOUT_MS = 10_000;
const FLUSH_MS = 1000;

/** Writes the Events of one component, in the background. */
export class EventWriter {
  /** Events that are being written, or wait to be. */
  pending = 0;
  private readonly histories = new Map<string, EventHistory>();
  /** The last write of each lane. */
  private readonly lanes: Promise<unknown>[] = [];

  constructor(
    private readonly component: string,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {}

  /** Resolves once the Event is written or dropped, and never rejects. */
  async record(
    client: Client,
    object: ObjectInput,
    event: EventInput,
    options?: { signal?: AbortSignal },
  ): Promise<void> {
    this.pending++;
    try {
      const { apiVersion, kind, metadata } = object;
      const subject = toWire({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined } }) as KubeObject;
      const series = this.admit(subject, event);
      if (series === undefined) return;
      if (this.pending > PENDING_LIMIT) throw new Error(`${PENDING_LIMIT} others are waiting to be written`);
      const lane = (hashText(eventRef(series).name) >>> 0) % LANES;
      const write = (): Promise<void> => this.write(client, series, options?.signal);
      await (this.lanes[lane] = this.lanes[lane]?.then(write, write) ?? write());
    } catch (err) {
      this.logger.warn({ err, reason: event?.reason }, `An Event could not be recorded: ${messageOf(err)}`);
    } finally {
      this.pending--;
    }
  }

  /** Waits briefly for the Events that are pending. */
  async flush(): Promise<void> {
    if (this.pending > 0) await this.waitBriefly(Promise.allSettled(this.lanes));
  }

  /** Waits for some work, but no more than a second. */
  async waitBriefly(work: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    // Real time too: a test's clock may stand still while the network does not answer.
    await Promise.race([work, ...[this.clock, systemClock].map((clock) => sleep(clock, FLUSH_MS, done.signal))]);
    done.abort();
  }

  private admit(subject: KubeObject, event: EventInput): EventSeries | undefined {
    const { reason, type = "Normal" } = event;
    new OptionChecker("Event:").texts({ reason });
    const about = { ...refOf(subject), uid: subject.metadata.uid };
    new OptionChecker("The Event's object:").texts({
      apiVersion: about.apiVersion,
      kind: about.kind,
      name: about.name,
    });
    const key = JSON.stringify([about, type, reason]);
    const { history, admitted } = admitEvent(this.histories.get(key), event.message, this.clock.now());
    this.histories.delete(key);
    this.histories.set(key, history);
    if (this.histories.size > HISTORY_LIMIT) this.histories.delete(this.histories.keys().next().value as string);
    return admitted === undefined ? undefined : { ...admitted, about, component: this.component, type, reason };
  }

  private write(client: Client, series: EventSeries, outer: AbortSignal | undefined): Promise<void> {
    const ref = eventRef(series);
    const limit = { clock: this.clock, timeoutMs: WRITE_TIMEOUT_MS, subject: describeRef(ref) };
    return withTimeout(limit, outer, (signal) =>
      retryOnConflict(async (fresh) => {
        const live = await readObject(client, ref, { fresh, signal });
        const body = nextEventObject(series, live, this.clock.now());
        await writeObject(client, live === undefined ? "create" : "update", body, {
          fieldManager: this.component,
          signal,
        });
      }, signal),
    );
  }
}
