import {
  type Catalog,
  DeploywrightError,
  getIn,
  isObject,
  type JsonObject,
  podRulesOf,
  resolveRollingBounds,
  toWire,
  workloadKind,
} from "@deploywright/model";
import { isSameTemplate } from "../rollout/template.js";
import { describeObject } from "../rollout/workload-input.js";
import { type Amounts, larger, minus, plus, refuseAt, times } from "./amounts.js";
import { containerDefaults, NO_RESOURCES, podResources, type PodResources, type Resources } from "./pod-resources.js";

/** What a cost depends on besides the two objects. */
export type ResourceOptions = {
  /** `false`: a stated replica count is used on create only, as in `plan`. */
  enforceReplicas?: boolean;
  /** How many nodes a DaemonSet runs on. By default, what the live one reports. */
  nodes?: number;
  /** The namespace's LimitRanges, whose defaults containers get. */
  limitRanges?: readonly object[];
  /** Gives a custom kind its plural, by which a quota counts it. Without its CRD, the plural is guessed. */
  catalog?: Catalog | undefined;
};

/** The pods that one object asks for. */
export type Footprint = { count: number; spec: JsonObject; pod: PodResources };

/** The pods before and after a change, and how they can overlap on the way. */
export type FootprintChange = {
  before: Footprint;
  after: Footprint;
  /** Absent when no pod is replaced. Up to `slots` old pods run beside new ones, up to `surge` above the new count. */
  replacement?: { slots: number; surge: number };
};

const NO_PODS: Footprint = { count: 0, spec: {}, pod: { ...NO_RESOURCES, containers: [], podLevel: NO_RESOURCES } };

const templatePath = (kind: string): readonly string[] => podRulesOf(kind)?.templatePath ?? ["spec", "template"];

export function footprintChange(desiredInput: unknown, liveInput: unknown, options: ResourceOptions): FootprintChange {
  const desired = readObject(desiredInput);
  const live = liveInput == null ? undefined : readObject(liveInput, desired.kind);
  if (live !== undefined) assertSameObject(desired, live);
  const defaults = containerDefaults(options.limitRanges);
  const after = footprint(desired, defaults, () => podCount(desired, live, options));
  if (live === undefined) return { before: NO_PODS, after };
  const before = footprint(live, defaults, () => podCount(live, live, {}));
  return { before, after, replacement: replacementOf(desired, live, before.count, after.count) };
}

type Subject = JsonObject & { kind: string };

function readObject(input: unknown, likelyKind?: string): Subject {
  const kind = isObject(input) && input.kind === undefined && likelyKind ? likelyKind : workloadKind(input);
  if (kind !== undefined) return { ...(toWire(input) as JsonObject), kind };
  throw new DeploywrightError("BadRequest", `${describeObject(input)}: expected an object with a kind`, {
    field: "kind",
  });
}

function assertSameObject(desired: Subject, live: Subject): void {
  for (const path of [["kind"], ["metadata", "name"], ["metadata", "namespace"]]) {
    const ours = getIn(desired, path);
    const theirs = getIn(live, path);
    if (!ours || !theirs || ours === theirs) continue;
    const place = { subject: describeObject(desired), path: path.join(".") };
    refuseAt(place, `the live object is ${describeObject(live)}. Pass the live copy of the same object.`);
  }
}

function footprint(object: Subject, defaults: Resources, count: () => number): Footprint {
  const path = [...templatePath(object.kind), "spec"];
  const place = { subject: describeObject(object), path: path.join(".") };
  const spec = getIn(object, path);
  if (isObject(spec) && spec.containers != null) {
    return { count: count(), spec, pod: podResources(spec, place, defaults) };
  }
  if (podRulesOf(object.kind)) refuseAt(place, "must list containers", "Invalid");
  return NO_PODS;
}

function countAt(object: JsonObject | undefined, path: string): number | undefined {
  const count = getIn(object, path.split(".")) ?? undefined;
  if (count === undefined || isCount(count)) return count;
  return refuseAt({ subject: describeObject(object), path }, "must be a whole number, 0 or more", "Invalid");
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** How many pods `object` runs once it has replaced `live`. */
function podCount(object: Subject, live: Subject | undefined, options: ResourceOptions): number {
  const rules = podRulesOf(object.kind);
  const nodes = (reported: number | undefined): number => {
    const count = options.nodes ?? reported;
    if (isCount(count)) return count;
    const message = `${describeObject(object)}: its cost depends on how many nodes it runs on. Pass that whole number as the nodes option.`;
    throw new DeploywrightError("BadRequest", message);
  };
  if (rules?.podCount) return rules.podCount({ object, live, countAt, nodes });
  const stated = countAt(object, "spec.replicas");
  const current = countAt(live, "spec.replicas");
  const kept = live !== undefined && options.enforceReplicas === false;
  return (kept ? current : (stated ?? current)) ?? rules?.defaultReplicas ?? 1;
}

function replacementOf(desired: Subject, live: Subject, from: number, to: number): FootprintChange["replacement"] {
  const path = templatePath(desired.kind);
  // What is its own template, as a pod is, is changed in place.
  if (from === 0 || to === 0 || path.length === 0 || isSameTemplate(getIn(live, path), getIn(desired, path)))
    return undefined;
  const rollout = podRulesOf(desired.kind)?.rollout;
  const slots = rollout?.scalesFirst ? to : from;
  const surge = rollout?.surge?.(desired);
  if (surge === undefined) return { slots, surge: 0 };
  const maxSurge = getIn(desired, surge.path.split(".")) ?? surge.fallback;
  if (!isCount(maxSurge) && !(typeof maxSurge === "string" && /^\d{1,9}%$/.test(maxSurge))) {
    refuseAt(
      { subject: describeObject(desired), path: surge.path },
      'must be a whole number, or a percentage such as "25%"',
    );
  }
  return { slots, surge: resolveRollingBounds({ maxSurge }, to).surge };
}

/** What the change adds once it is over, given what one old and one new pod are charged. */
export function settledDelta({ before, after }: FootprintChange, oldPod: Amounts, newPod: Amounts): Amounts {
  return minus(times(newPod, after.count), times(oldPod, before.count));
}

/** The most that the change can add at any moment, name by name. It is never below 0. */
export function peakDelta(change: FootprintChange, oldPod: Amounts, newPod: Amounts): Amounts {
  const { before, after, replacement } = change;
  const start = times(oldPod, before.count);
  const end = times(newPod, after.count);
  let peak = larger(end, start);
  if (replacement !== undefined) {
    const { surge } = replacement;
    const room = after.count + surge;
    const slots = Math.min(replacement.slots, room);
    // The costliest mix has as many pods as possible of one version, and the other in the room that is left.
    const mixes = [
      [slots, Math.min(after.count, room - slots)],
      [Math.min(slots, surge), after.count],
    ] as const;
    for (const [old, fresh] of mixes) peak = larger(peak, plus(times(newPod, fresh), times(oldPod, old)));
  }
  return minus(peak, start);
}
