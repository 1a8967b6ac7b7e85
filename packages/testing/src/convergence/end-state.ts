import { diff, isPlannerKey } from "@deploywright/core";
import {
  ANY,
  type Catalog,
  clone,
  controllerOf,
  describeRef,
  equal,
  EVERY,
  getIn,
  getOwn,
  isObject,
  isSecret,
  type JsonObject,
  keyText,
  type KubeObject,
  parsePattern,
  type Pattern,
  type PatternStep,
  REVISION_ANNOTATION,
  rulesOfKind,
  TEMPLATE_GENERATION,
} from "@deploywright/model";
import { describeValue, differences } from "../calls/differences.js";
import type { IgnoreRule } from "./scenario.js";

/** A cluster's objects without what the server assigns, by kind and name. Generated names fall together. */
export type EndState = Map<string, KubeObject[]>;

export type Ignored = { kind?: string | undefined; name?: string | undefined; pattern?: Pattern | undefined };

const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/g;
const ASSIGNED = [
  ...["uid", "generation", "creationTimestamp", "managedFields"].map((field) => ["metadata", field]),
  // These count how often a template has changed.
  ["metadata", "annotations", REVISION_ANNOTATION],
  ["metadata", "annotations", TEMPLATE_GENERATION],
  ["metadata", "labels", "pod-template-generation"],
];
const ALLOCATED_PORTS: Pattern[] = [
  ["spec", "ports", EVERY, "nodePort"],
  ["spec", "healthCheckNodePort"],
];

const SHOWN_MISMATCHES = 10;

export const isTime = (value: unknown): boolean => typeof value === "string" && value.search(TIME) >= 0;

export function readIgnoreRules(rules: readonly IgnoreRule[] = []): Ignored[] {
  return rules.map((rule) =>
    typeof rule === "string"
      ? { pattern: parsePattern(rule) }
      : { ...rule, pattern: rule.path === undefined ? undefined : parsePattern(rule.path) },
  );
}

export function endStateOf(
  objects: readonly KubeObject[],
  uids: ReadonlySet<string>,
  ignored: readonly Ignored[],
  { keepsTimes = false } = {},
): EndState {
  const maskAssigned = maskFor(objects, uids);
  const mask = keepsTimes ? maskAssigned : (text: string) => maskAssigned(text.replace(TIME, "<time>"));
  const state: EndState = new Map();
  for (const stored of objects) {
    const rules = rulesFor(stored, ignored);
    if (isHistory(stored) || rules.some(({ pattern }) => !pattern)) continue;
    const object = clone(stored);
    for (const pattern of [...ASSIGNED, ...(object.kind === "Service" ? ALLOCATED_PORTS : [])])
      removeAt(object, pattern);
    for (const { pattern = [] } of rules) removeAt(object, pattern);
    // The planner's record holds digests of the very values that are set aside here.
    const annotations = Object.entries(object.metadata?.annotations ?? {}).filter(([key]) => !isPlannerKey(key));
    object.metadata = { ...object.metadata, annotations: Object.fromEntries(annotations) };

    const key = mask(describeRef({ ...stored.metadata, kind: stored.kind }));
    const comparable = withoutAssigned(object, mask, stored.metadata.generation) as KubeObject;
    state.set(key, [...(state.get(key) ?? []), { ...comparable, apiVersion: stored.apiVersion, kind: stored.kind }]);
  }
  return state;
}

/**
 * Whether an object tells of the way to a state, and not of the state. `locks` count as such where whole processes run,
 * which elect a leader. A single pass that leaves one held has changed the state.
 */
export function isHistory(object: KubeObject, { locks = false } = {}): boolean {
  const records = rulesOfKind(object)?.records;
  if (records === "revision") return controllerOf(object)?.apiVersion === object.apiVersion;
  return records === "event" || (locks && records === "holder");
}

/** The rules that are about an object. */
export const rulesFor = ({ kind, metadata }: KubeObject, ignored: readonly Ignored[]): Ignored[] =>
  ignored.filter((rule) => (rule.kind ?? kind) === kind && (rule.name ?? metadata.name) === metadata.name);

export const isIgnored = (object: KubeObject, ignored: readonly Ignored[]): boolean =>
  rulesFor(object, ignored).some(({ pattern }) => !pattern);

/** Replaces uids, generated names and cluster IPs, wherever they have been copied to. */
function maskFor(objects: readonly KubeObject[], uids: ReadonlySet<string>): (text: string) => string {
  const standIns = new Map([...uids].map((uid) => [uid, "<uid of a deleted object>"]));
  for (const object of objects) {
    const { name, generateName, uid = "", namespace } = object.metadata;
    const isGenerated = generateName && name.length === Math.min(generateName.length, 58) + 5;
    const shownName = isGenerated ? `${generateName}*` : name;
    const description = describeRef({ kind: object.kind, namespace, name: shownName });
    if (isGenerated) standIns.set(name, shownName);
    standIns.set(uid, `<uid of ${description}>`);
    const address = object.kind === "Service" && getIn(object, ["spec", "clusterIP"]);
    if (typeof address === "string" && address !== "None") standIns.set(address, `<IP of ${description}>`);
  }
  const escaped = [...standIns.keys()].map((text) => text.replace(/[^\w-]/g, "\\$&"));
  const assigned = new RegExp(`(?<![A-Za-z0-9])(?:${escaped.join("|") || "(?!)"})(?![A-Za-z0-9])`, "g");
  return (text) => text.replace(assigned, (found) => standIns.get(found) ?? found);
}

const typeOf = (condition: unknown): string => keyText(getIn(condition, ["type"]));

function withoutAssigned(value: unknown, mask: (text: string) => string, generation: number | undefined): unknown {
  if (typeof value === "string") return mask(value);
  if (Array.isArray(value)) return value.map((item) => withoutAssigned(item, mask, generation));
  if (!isObject(value)) return value;
  const fields = Object.entries(value).flatMap(([key, child]) => {
    if (key === "resourceVersion") return [];
    if (key === "observedGeneration") return [[key, child === generation ? "<current>" : "<outdated>"]];
    const ordered =
      key === "conditions" && Array.isArray(child)
        ? [...child].sort((a, b) => (typeOf(a) < typeOf(b) ? -1 : 1))
        : child;
    return [[mask(key), withoutAssigned(ordered, mask, generation)]];
  });
  return Object.fromEntries(fields);
}

export function removeAt(value: unknown, [step, ...rest]: Pattern): void {
  if (typeof value !== "object" || value === null || step === undefined) return;
  const parent = value as JsonObject;
  // From the end, so that taking an item out moves none that is still to come.
  for (const key of Object.keys(parent).reverse()) {
    if (!isStep(step, key, parent[key])) continue;
    if (rest.length > 0) removeAt(parent[key], rest);
    else if (Array.isArray(value)) value.splice(Number(key), 1);
    else delete parent[key];
  }
}

function isStep(step: PatternStep, key: string, child: unknown): boolean {
  if (typeof step !== "object") return step === EVERY || String(step) === key;
  return isObject(child) && step.match.every(([field, text]) => keyText(getOwn(child, field)) === text);
}

/** One difference between two end states. */
export type Mismatch = {
  /** The object, and the field if it is about one. */
  readonly subject: string;
  readonly line: string;
  /** The expected value and the actual one, if both states have the field. A Secret's are in the clear, so never show them. */
  readonly values?: readonly [unknown, unknown] | undefined;
};

export function compareEndStates(expected: EndState, actual: EndState, catalog: Catalog): Mismatch[] {
  return [...new Set([...expected.keys(), ...actual.keys()])].sort().flatMap((name): Mismatch | Mismatch[] => {
    const wanted = expected.get(name) ?? [];
    const found = [...(actual.get(name) ?? [])];
    if (wanted.length === 0 || found.length === 0)
      return { subject: name, line: `${name} ${found.length === 0 ? "is missing" : "should not exist"}` };
    if (wanted.length !== found.length)
      return { subject: name, line: `${name}: there are ${found.length}, not ${wanted.length}` };
    const unmatched = wanted.filter((object) => {
      const twin = found.findIndex((other) => equal(object, other));
      return twin < 0 || !found.splice(twin, 1);
    });
    return unmatched.flatMap((object, index) =>
      mismatchesOf(name, alignedWith(object, found[index]!), alignedWith(found[index]!, object), catalog),
    );
  });
}

/** Lists are compared by place. So a condition that the other object lacks goes last, or the next would be blamed. */
function alignedWith(object: KubeObject, other: KubeObject): KubeObject {
  const [own, others] = [object, other].map((each) => getIn(each, ["status", "conditions"]));
  if (!Array.isArray(own) || !Array.isArray(others)) return object;
  const rank = (condition: unknown): number => (others.some((each) => typeOf(each) === typeOf(condition)) ? 0 : 1);
  return { ...object, status: { ...Object(object.status), conditions: [...own].sort((a, b) => rank(a) - rank(b)) } };
}

function mismatchesOf(name: string, expected: KubeObject, actual: KubeObject, catalog: Catalog): Mismatch[] {
  const secrets = isSecret(actual) ? diff(expected, actual, ANY, () => undefined, true) : undefined;
  return differences(expected, actual, catalog).map(({ path, before, after }, index) => {
    const secret = secrets?.[index];
    const plain = (value: unknown): unknown =>
      secret?.path[0] === "data" && typeof value === "string" ? Buffer.from(value, "base64").toString() : value;
    return {
      subject: `${name}: ${path}`,
      line: `${name}: ${path} ${equal(before, after) ? "differs" : `is ${describeValue(after)}, not ${describeValue(before)}`}`,
      values:
        before === undefined || after === undefined
          ? undefined
          : secret
            ? [plain(secret.before), plain(secret.after)]
            : [before, after],
    };
  });
}

export function describeMismatches(headline: string, mismatches: readonly Pick<Mismatch, "line">[]): string {
  const lines = mismatches.slice(0, SHOWN_MISMATCHES).map(({ line }) => line);
  const more = mismatches.length - lines.length;
  return [`${headline}:`, ...lines, ...(more > 0 ? [`and ${more} more`] : [])].join("\n  ");
}
