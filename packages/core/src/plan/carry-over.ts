// What the platform puts into an object of any kind, and what the planner therefore never removes.
import {
  ensureIn,
  getIn,
  getOwn,
  isObject,
  type JsonObject,
  setOwn,
  type StringMap,
  TEMPLATE_GENERATION,
} from "@deploywright/model";
import { isPlannerKey } from "../record/record.js";
import type { Mode } from "./options.js";

/** Counters that the cluster keeps. A declared value would only fight it, so it is dropped. */
export const COUNTER_ANNOTATIONS = ["deployment.kubernetes.io/revision", TEMPLATE_GENERATION];
/** Removing it would roll the pods a second time. */
const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

export const REPLICAS = ["spec", "replicas"];

/** The replica count to send. An omitted count keeps the live one; so does any count that is not enforced. */
export function mergeReplicas(
  desired: number | undefined,
  live: number | undefined,
  {
    enforce = true,
  }: {
    /** `false`: `desired` counts only where there is no live count. Default `true`. */
    enforce?: boolean;
  } = {},
): number | undefined {
  return enforce ? (desired ?? live) : (live ?? desired);
}

/** Options of {@link mergeAnnotations}. */
export type MergeAnnotationsOptions = {
  /** What we declared last time: its keys, or the annotations themselves, so that one that someone else has changed stays. */
  readonly previouslyDeclared?: readonly string[] | Readonly<StringMap> | undefined;
  /** `"exclusive"` also removes the annotations of others, as it does in `plan`. Default `"shared"`. */
  readonly mode?: Mode | undefined;
};

/** The annotations to send, by the planner's rules: ours set, ours that are no longer declared removed, the rest kept. */
export function mergeAnnotations(
  desired: Readonly<StringMap> | undefined | null,
  live: Readonly<StringMap> | undefined | null,
  { previouslyDeclared = [], mode = "shared" }: MergeAnnotationsOptions = {},
): StringMap {
  const earlierKeys = new Set(Array.isArray(previouslyDeclared) ? (previouslyDeclared as string[]) : []);
  const wasOurs = (key: string, value: string): boolean =>
    isObject(previouslyDeclared) ? getOwn(previouslyDeclared as StringMap, key) === value : earlierKeys.has(key);
  const merged: StringMap = {};
  for (const [key, value] of Object.entries(live ?? {})) {
    const isCarried = key === RESTARTED_AT || COUNTER_ANNOTATIONS.includes(key);
    if (isCarried || (mode === "shared" && !wasOurs(key, value))) setOwn(merged, key, value);
  }
  for (const [key, value] of Object.entries(desired ?? {})) {
    if (value !== undefined && !COUNTER_ANNOTATIONS.includes(key) && !isPlannerKey(key))
      setOwn(merged, key, value ?? "");
  }
  return merged;
}

/** Copies into `next`, in place, the live values at the paths that every kind carries over, unless they are declared. */
export function carryOverCommon(
  next: JsonObject,
  declared: JsonObject,
  live: JsonObject,
  templatePath: readonly string[] | undefined,
): void {
  const paths = [REPLICAS, ...[...COUNTER_ANNOTATIONS, RESTARTED_AT].map((key) => ["metadata", "annotations", key])];
  if (templatePath && getIn(next, templatePath)) paths.push([...templatePath, "metadata", "annotations", RESTARTED_AT]);
  for (const path of paths) carryOver(next, declared, live, path);
}

export function carryOver(next: JsonObject, declared: JsonObject, live: JsonObject, path: readonly string[]): void {
  const value = getIn(live, path);
  if (value !== undefined && getIn(declared, path) == null)
    ensureIn(next, path.slice(0, -1))[path.at(-1) as string] = value;
}
