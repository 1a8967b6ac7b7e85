import { linkSignals } from "@deploywright/operations";
import { findTerm, type LeaderTerm } from "../leader/term.js";
import type { Controller } from "./controller.js";

/** Runs controllers until the signal aborts, and waits for all. If one cannot run, the others stop, and it rejects. */
export async function runControllers(
  controllers: readonly Controller[],
  signal: AbortSignal,
  term: LeaderTerm | undefined = findTerm(signal),
): Promise<void> {
  const stopping = linkSignals(signal);
  const results = await Promise.allSettled(
    controllers.map((controller) => controller.run(stopping.signal, term).finally(() => stopping.abort(signal.reason))),
  );
  stopping.release();
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
