import {
  allContainers,
  attempt,
  DeploywrightError,
  describeRef,
  dnsSubdomainProblem,
  getIn,
  isLeft,
  isObject,
  type JsonObject,
  type Kind,
  type Catalog,
  kindIn,
  normalizePodTemplate,
  type PodSpec,
  readAsKind,
  type Ref,
  type StringMap,
} from "@deploywright/model";
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils";
import { ANNOTATION_NAME_RULE, badOption, isAnnotationName, type PlanOptions } from "./options.js";

/** A source to hash into an annotation of the pod template. */
export type Trigger = { readonly annotation: string; readonly source: Ref; readonly optional: boolean };

const DOMAIN = "trigger.deploywright";
const ABSENT = "absent";
const USUAL_TEMPLATE_PATH = ["spec", "template"];

const hash = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)));

/** Where an object keeps its pod template. A custom kind has one if `spec.template` looks like one. */
export function templatePathOf(object: JsonObject, kind: Kind): readonly string[] | undefined {
  if (kind.templatePath) return kind.templatePath;
  return Array.isArray(getIn(object, [...USUAL_TEMPLATE_PATH, "spec", "containers"])) ? USUAL_TEMPLATE_PATH : undefined;
}

export function triggersOf(
  template: unknown,
  namespace: string | undefined,
  { rolloutTriggers = [] }: PlanOptions,
): Trigger[] {
  const source = (kind: string, name: string): Ref => ({ apiVersion: "v1", kind, namespace, name });
  if (rolloutTriggers === "auto") {
    // A custom kind's template has had no type check.
    const checked = attempt(() => normalizePodTemplate(template));
    return referencesOf(isLeft(checked) ? undefined : checked.right.spec).map(({ kind, name, optional }) => {
      const shortName = name.length <= 63 ? name : `${name.slice(0, 50)}-${hash(name).slice(0, 12)}`;
      return { annotation: `${kind.toLowerCase()}.${DOMAIN}/${shortName}`, source: source(kind, name), optional };
    });
  }

  const names = new Set<string>();
  return rolloutTriggers.map((trigger, index) => {
    const option = `rolloutTriggers[${index}]`;
    if (!isObject(trigger) || !isAnnotationName(trigger.name)) badOption(`${option}.name`, ANNOTATION_NAME_RULE);
    if (names.has(trigger.name)) badOption(`${option}.name`, "is used twice");
    names.add(trigger.name);
    const { secretName, configMapName } = trigger;
    const name = secretName || configMapName;
    if (typeof name !== "string" || (secretName && configMapName))
      badOption(option, "must have exactly one of secretName and configMapName");
    const problem = dnsSubdomainProblem(name);
    if (problem) badOption(option, `names a source that cannot exist: its name ${problem}`);
    return {
      annotation: `${DOMAIN}/${trigger.name}`,
      source: source(secretName ? "Secret" : "ConfigMap", name),
      optional: false,
    };
  });
}

type Reference = { kind: string; name: string; optional: boolean };

/** Each Secret and ConfigMap whose content reaches the pod. It is optional only if every reference to it is. */
function referencesOf(spec: PodSpec | undefined): Reference[] {
  const found = new Map<string, Reference>();
  const add = (kind: string, { name = "", optional = false }: { name?: string; optional?: boolean } = {}): void => {
    const key = `${kind}/${name}`;
    if (!dnsSubdomainProblem(name))
      found.set(key, { kind, name, optional: optional && found.get(key)?.optional !== false });
  };
  for (const { env = [], envFrom = [] } of allContainers(spec)) {
    for (const { valueFrom } of env) {
      add("Secret", valueFrom?.secretKeyRef);
      add("ConfigMap", valueFrom?.configMapKeyRef);
    }
    for (const { secretRef, configMapRef } of envFrom) {
      add("Secret", secretRef);
      add("ConfigMap", configMapRef);
    }
  }
  for (const { secret, configMap, projected } of spec?.volumes ?? []) {
    add("Secret", { name: secret?.secretName, optional: secret?.optional });
    add("ConfigMap", configMap);
    for (const projection of projected?.sources ?? []) {
      add("Secret", projection.secret);
      add("ConfigMap", projection.configMap);
    }
  }
  return [...found.values()];
}

/** The pod annotations that carry the triggers' digests. */
export function triggerAnnotations(
  triggers: readonly Trigger[],
  { catalog, ref: subject }: { readonly catalog: Catalog; readonly ref: Ref },
  { sources = [], onMissingSource }: PlanOptions,
): StringMap {
  const annotations: StringMap = {};
  for (const { annotation, source, optional } of triggers) {
    const object = sources.find((candidate) => isObjectAt(candidate, source));
    if (!object && !optional && onMissingSource !== "empty") {
      const message = `${describeRef(subject)}: its rollout trigger needs ${describeRef(source)}, which does not exist. Create it, or pass onMissingSource: "empty".`;
      throw new DeploywrightError("MissingSource", message, { field: "rolloutTriggers" });
    }
    annotations[annotation] = object ? contentDigest(object, kindIn(catalog, source.apiVersion, source.kind)) : ABSENT;
  }
  return annotations;
}

/** Whether untrusted input is the object that a Ref names. It may leave out its namespace. */
export function isObjectAt(candidate: unknown, { kind, namespace, name }: Ref): boolean {
  const stated = getIn(candidate, ["metadata", "namespace"]) || namespace;
  return getIn(candidate, ["kind"]) === kind && getIn(candidate, ["metadata", "name"]) === name && stated === namespace;
}

// A stored format: any change here would roll every user's pods.
function contentDigest(source: unknown, kind: Kind): string {
  const { data, binaryData } = readAsKind(source, kind, {});
  // The salt keeps someone who can read only the workload from guessing at a short password.
  const salt = kind.confidential ? (getIn(source, ["metadata", "uid"]) ?? "") : "";
  const sorted = (map: unknown): unknown => Object.entries(map ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return hash(JSON.stringify([salt, sorted(data), sorted(binaryData)])).slice(0, 32);
}
