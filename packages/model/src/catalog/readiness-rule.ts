import { getIn } from "../object/json.js";
import type { Condition } from "../object/object.js";

/** `failed` will not mend without a change. `terminating` is being deleted. */
export type ReadinessState = "ready" | "progressing" | "failed" | "terminating";

/** Whether an object has reached what its spec asks for, and one line for people that says why. It does not name the object. */
export type Readiness = { state: ReadinessState; message: string };

/** Judges an object whose controller has seen its spec. Its shape has not been checked. `now` is in milliseconds. */
export type ReadinessRule = (object: unknown, now: number | undefined) => Readiness;

export const ready = (message: string): Readiness => ({ state: "ready", message });
export const progressing = (message: string): Readiness => ({ state: "progressing", message });
export const failed = (message: string): Readiness => ({ state: "failed", message });

/** For a kind that has no status to wait for. */
export const readyOnceStored: ReadinessRule = () => ready("exists");

/** The number at a path such as `status.replicas`. */
export function numberAt(object: unknown, path: string, fallback = 0): number {
  const value = getIn(object, path.split("."));
  return typeof value === "number" ? value : fallback;
}

/** Such as "1 pod is ready" and "2 pods are ready". */
export const podsAre = (count: number, word: string): string =>
  `${count} ${count === 1 ? "pod is" : "pods are"} ${word}`;

/** Progressing, for the first of these counts of the status that is below `wanted`. Each comes with its word. */
export function awaitedPods(
  object: unknown,
  wanted: number,
  counts: Readonly<Record<string, string>>,
): Readiness | undefined {
  for (const [field, word] of Object.entries(counts)) {
    const count = numberAt(object, `status.${field}`);
    if (count < wanted) return progressing(`${count} of ${podsAre(wanted, word)}`);
  }
  return undefined;
}

/** Progressing, while a workload has more pods than it wants. */
export function surplusPods(object: unknown, wanted: number): Readiness | undefined {
  const surplus = numberAt(object, "status.replicas") - wanted;
  return surplus > 0
    ? progressing(`${surplus === 1 ? "1 pod has" : `${surplus} pods have`} yet to terminate`)
    : undefined;
}

/** A condition's reason and message, or the fallback if it has neither. */
export function explain({ reason, message }: Condition, fallback: string): string {
  return [reason, message].filter((text) => typeof text === "string" && text !== "").join(": ") || fallback;
}
