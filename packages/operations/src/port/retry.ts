import { hasReason } from "@deploywright/model";

const MAX_ATTEMPTS = 8;

/**
 * Runs a read-decide-write step, and again with `fresh` set while it loses a race, a bounded number of times.
 * It does not wait: a lost race means that someone else's write is already there to read.
 */
export async function retryOnConflict<T>(step: (fresh: boolean) => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await step(attempt > 1);
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !hasReason(error, "Conflict", "AlreadyExists")) throw error;
    }
  }
}
