import { printable, type Readiness, type Ref } from "@deploywright/model";
import type { Followed } from "../wait/follow.js";

/**
 * Hears an object's first readiness, and each that differs from the one before. `ready` counts the objects of this
 * wait that are done. An object that was to go is `ready` once it is gone.
 */
export type ReadinessListener = (
  readiness: Readiness & { ref: Ref },
  progress: { ready: number; total: number },
) => void;

/** Makes a function that notes where an object stands, reports a change, and says whether it is ready. */
export function progressReporter(total: number, listener: ReadinessListener | undefined) {
  const reported = new Map<Followed, string>();
  let ready = 0;
  return (subject: Followed, { state, message: text }: Readiness): boolean => {
    const message = printable(text);
    subject.standing = message;
    if (state === "ready") ready++;
    if (reported.get(subject) !== state + message) listener?.({ ref: subject.ref, state, message }, { ready, total });
    reported.set(subject, state + message);
    return state === "ready";
  };
}
