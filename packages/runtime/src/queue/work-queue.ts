import { KeyQueue } from "./key-queue.js";
import type { QueueCounts, WorkQueueOptions } from "./options.js";

/** A set of keys that need work. A key has one entry, however often it is added, and never two workers. */
export interface WorkQueue {
  /** Queues the key. If it is being processed, it runs again afterwards. */
  add(key: string): void;
  /** Queues the key after a delay, unless it runs sooner. Of several delays, the one that ends first holds. */
  addAfter(key: string, delayMs: number): void;
  /** How many keys are in each state now. */
  counts(): QueueCounts;
  /** Processes keys until the signal aborts, waits for those in progress, and drops the rest. */
  run(signal: AbortSignal): Promise<void>;
}

/**
 * Makes a {@link WorkQueue}. It takes keys at once, and processes them while it runs.
 *
 * @example
 * const queue = createWorkQueue({ process: (name) => publish(name), concurrency: 4 });
 * informer.subscribe(({ object }) => queue.add(object.metadata.name));
 * await Promise.all([informer.run(signal), queue.run(signal)]);
 */
export function createWorkQueue(options: WorkQueueOptions): WorkQueue {
  const queue = new KeyQueue("Work queue", { ...options, process: (key) => options.process(key) });
  return {
    add: (key) => queue.add(key),
    addAfter: (key, delayMs) => queue.addAfter(key, delayMs),
    counts: () => queue.counts(),
    run: (signal) => queue.run(signal),
  };
}
