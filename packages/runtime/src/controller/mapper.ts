import { isObject, type KubeObject } from "@deploywright/model";
import type { Clock } from "@deploywright/operations";
import { copyOut } from "../cache/copy.js";
import type { CacheReader } from "../cache/indexes.js";
import { keyOf, type ObjectKey } from "../cache/key.js";
import type { CacheChange } from "../cache/store.js";
import { exponentialDelay } from "../queue/backoff.js";
import type { WatchedKind } from "./options.js";

/** What a {@link Mapper} needs of its controller. */
export type MapperHost<T> = {
  readonly clock: Clock;
  readonly reconciled: CacheReader<T>;
  wake(key: ObjectKey, cause: CacheChange | undefined): void;
  onError(error: unknown, object: KubeObject): void;
};

const RETRY = { baseDelayMs: 1000, maxDelayMs: 60_000 };

/** Calls the `map` of one watch. One that rejects may have met an outage, so it is called again: no change is lost. */
export class Mapper<T> {
  /** Calls that have yet to resolve. */
  pending = 0;
  /** For each object, the first and the latest state that could not be mapped. */
  private readonly failed = new Map<string, KubeObject[]>();
  private rounds = 0;
  private cancelTimer: (() => void) | undefined;
  private closed = false;

  constructor(
    private readonly watch: WatchedKind<T>,
    private readonly host: MapperHost<T>,
  ) {}

  async map(object: KubeObject, cause?: CacheChange): Promise<void> {
    let isAsync = false;
    this.pending++;
    try {
      const keys = this.watch.map?.(copyOut(object), this.host.reconciled);
      isAsync = true;
      for (const { namespace = object.metadata.namespace, name } of (await keys) ?? [])
        this.host.wake({ namespace, name }, cause);
      if (this.failed.size === 0 && this.pending === 1) this.rounds = 0;
    } catch (error) {
      this.host.onError(error, object);
      if (isAsync && !(isObject(error) && error.retryable === false)) this.retryLater(object);
    } finally {
      this.pending--;
    }
  }

  close(): void {
    this.closed = true;
    this.cancelTimer?.();
  }

  private retryLater(object: KubeObject): void {
    if (this.closed) return;
    const key = keyOf(object.metadata);
    this.failed.set(key, [...(this.failed.get(key)?.slice(0, 1) ?? []), object]);
    this.cancelTimer ??= this.host.clock.setTimer(exponentialDelay(++this.rounds, RETRY), () => {
      const objects = [...this.failed.values()].flat();
      this.failed.clear();
      this.cancelTimer = undefined;
      for (const each of objects) void this.map(each);
    });
  }
}
