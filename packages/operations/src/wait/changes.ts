import { formatFieldSelector, type KubeObject, type Ref, unwrap } from "@deploywright/model";
import type { Watcher } from "../port/ports.js";
import { onAbort } from "../time/abort.js";
import type { Clock } from "../time/clock.js";

const POLL_MS = 1000;
const POLL_BESIDE_WATCH_MS = 15_000;

/**
 * Tells which objects may have changed, with one watch per kind and namespace. A watch only wakes the reader, so one
 * that fails, stalls or replays old events costs time and never gives a wrong answer.
 */
export class Changes<T extends { readonly ref: Ref }> {
  readonly lastEvents = new Map<T, KubeObject>();
  private readonly due = new Set<T>();
  private readonly watched = new Set<T>();
  private started = false;
  private lastPoll: number;
  private wake: (() => void) | undefined;

  constructor(
    private readonly client: Partial<Watcher>,
    private readonly pending: ReadonlySet<T>,
    private readonly clock: Clock,
    private readonly pollIntervalMs: number | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.lastPoll = clock.now();
    onAbort(signal, () => this.wake?.());
  }

  async next(): Promise<T[]> {
    if (!this.started) this.startWatches();
    const allWatched = [...this.pending].every((subject) => this.watched.has(subject));
    const pollAt = this.lastPoll + (this.pollIntervalMs ?? (allWatched ? POLL_BESIDE_WATCH_MS : POLL_MS));
    let isPoll = this.clock.now() >= pollAt;
    if (this.due.size === 0) isPoll = await this.rest(Math.max(0, pollAt - this.clock.now()));
    if (isPoll) this.lastPoll = this.clock.now();
    const due = [...this.pending].filter((subject) => isPoll || this.due.has(subject));
    this.due.clear();
    return due;
  }

  /** Resolves with true after the delay, or with false when woken. */
  private rest(delayMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const cancel = this.clock.setTimer(delayMs, () => resolve(true));
      this.wake = () => {
        cancel();
        resolve(false);
      };
    });
  }

  private notify(subjects: readonly T[]): void {
    for (const subject of subjects) if (this.pending.has(subject)) this.due.add(subject);
    if (this.due.size > 0) this.wake?.();
  }

  private startWatches(): void {
    this.started = true;
    const groups = new Map<string, T[]>();
    for (const subject of this.pending) {
      const { apiVersion, kind, namespace = "" } = subject.ref;
      const key = `${apiVersion} ${kind} ${namespace}`;
      if (groups.get(key)?.push(subject) === undefined) groups.set(key, [subject]);
    }
    for (const group of groups.values()) {
      const fallBackToPolling = (): void => this.notify(group.filter((subject) => this.watched.delete(subject)));
      this.watch(group).then(fallBackToPolling, fallBackToPolling);
    }
  }

  private async watch(group: readonly T[]): Promise<void> {
    const { name, ...location } = group[0]!.ref;
    const query =
      group.length > 1
        ? location
        : { ...location, fieldSelector: unwrap(formatFieldSelector({ "metadata.name": name })) };
    for await (const { type, object } of this.client.watch?.(query, { signal: this.signal }) ?? []) {
      if (this.signal.aborted) return;
      // One that went before the watch began gets no event, so the first sign of life is a reason to look at all.
      if (!this.watched.has(group[0]!)) {
        for (const subject of group) this.watched.add(subject);
        this.notify(group);
      }
      if (type === "BOOKMARK") continue;
      const named = group.filter(({ ref }) => ref.name === object.metadata.name);
      for (const subject of named) this.lastEvents.set(subject, object);
      this.notify(named);
    }
  }
}
