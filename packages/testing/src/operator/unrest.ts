import { DeploywrightError, describeRef, getIn } from "@deploywright/model";
import { describeError } from "../cluster/engine.js";
import type { Runnable } from "../cluster/pass-runner.js";
import type { ReconcileLog } from "../cluster/reconcile-log.js";
import type { Traffic } from "../cluster/traffic.js";
import { statusesOf } from "./rest.js";

const SHORTEST_POLL_MS = 50;

/** Where the operator's own error was thrown. Ours name their object and field. */
function placeOf(error: unknown): string {
  const stack: unknown = Object(error).stack;
  const frame =
    error instanceof DeploywrightError ? undefined : /^ +at (?!.*\bnode:).*:\d+.*$/m.exec(String(stack))?.[0];
  return frame ? `\n  ${describeError(frame.trim())}` : "";
}

/** Why controllers are not at rest, once nothing more is worth the wait. */
export function unrestIn(
  { controllers, log }: { controllers: readonly Runnable[]; log: ReconcileLog },
  { horizonMs, hadFaults, traffic }: { horizonMs: number | undefined; hadFaults: boolean; traffic: Traffic },
): { message: string; error?: unknown } | undefined {
  const [failure] = log.failures();
  if (failure) {
    const { controller, ref, error, gaveUp } = failure;
    const verb = gaveUp ? "gave up on" : "keeps failing on";
    return {
      message: `Controller ${controller} ${verb} ${describeRef(ref)}: ${describeError(error)}${placeOf(error)}`,
      error,
    };
  }
  // With a horizon, the clock may have stopped in the middle of a short wait.
  for (const { controller, ref, requeueAfterMs: ms = Infinity } of horizonMs === undefined ? log.reports() : [])
    if (ms < SHORTEST_POLL_MS)
      return { message: `Controller ${controller} keeps asking for ${describeRef(ref)} again after ${ms} ms.` };
  for (const { idle, retrying, lastFailure } of statusesOf(controllers)) {
    // A failure without a key is that of a watch, a map or a predicate. A fault can cause one that passes.
    const isOwn = lastFailure !== undefined && !("key" in lastFailure) && !hadFaults;
    // On a client of its own making, a controller tells the log nothing.
    const isFinal = log.reports().length === 0 && getIn(lastFailure?.error, ["retryable"]) === false;
    if (idle && retrying === 0 && !isOwn && !isFinal) continue;
    const reason = lastFailure ? describeError(lastFailure.error) : traffic.describeRecent();
    return { message: `A controller ${isOwn || isFinal ? "failed" : "does not come to rest"}: ${reason}` };
  }
  return undefined;
}
