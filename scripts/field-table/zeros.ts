// OpenAPI does not say whether false, 0 or "" is a value of its own, so we ask: a dry-run create with every field
// at zero. Such an object is never valid, but a mutating webhook sees it, decoded and encoded again, before validation.
import type { ControlPlane } from "deploywright/testing";
import { rawRequest } from "../../test/support/cluster.js";
import { startWebhook } from "../../test/support/webhook.js";
import { type Definitions, elementOf, type ServedResource, typeOf } from "./openapi.js";

type Json = Record<string, unknown>;

const ZEROS: Json = {
  string: "",
  boolean: false,
  int32: 0,
  int64: 0,
  number: 0,
  intOrString: 0,
  quantity: "0",
  bytes: "",
};

const isCollection = (type: string): boolean => elementOf(type) !== type;

/** Values that let a probe past built-in admission, or reach a field that zeros would hide. */
const CONTEXTS: Record<string, Json[]> = {
  Service: [{}, { spec: { sessionAffinity: "ClientIP" } }],
  Pod: [{ spec: { priorityClassName: null, priority: null, preemptionPolicy: null, runtimeClassName: null } }],
};

/** No webhook is ever shown this group's objects. Its optional scalars are all pointers, but for these. */
const UNSEEN_GROUP = "admissionregistration.k8s.io/";
const UNSEEN_PLAIN_FIELDS =
  "apiVersion kind caBundle message messageExpression name namespace observedGeneration policyName".split(" ");

/** For each `Type.field` that holds a scalar: whether its zero came back every time. */
export async function probeZeros(
  plane: ControlPlane,
  resources: ServedResource[],
  definitions: Definitions,
): Promise<Map<string, boolean>> {
  const survives = new Map<string, boolean>();
  const fieldsOf = (type: string) => Object.entries(definitions.get(type)?.properties ?? {});

  /** `above`: the types around this one. A recursive type is filled in once. */
  function allZeros(type: string, context?: unknown, above: readonly string[] = []): unknown {
    if (above.includes(elementOf(type))) return undefined;
    if (context === null || typeof context === "string") return context ?? undefined;
    if (isCollection(type)) {
      if (!definitions.has(type.slice(2))) return undefined;
      const member = allZeros(type.slice(2), undefined, above);
      return type.startsWith("[]") ? [member] : { 0: member };
    }
    if (!definitions.has(type)) return ZEROS[type];
    return Object.fromEntries(
      fieldsOf(type).map(([name, field]) => [
        name,
        allZeros(typeOf(field), (context as Json | undefined)?.[name], [...above, type]),
      ]),
    );
  }

  function compare(type: string, sent: Json | undefined, seen: Json | undefined): void {
    if (!sent || !seen) return;
    if (isCollection(type)) return compare(type.slice(2), sent[0] as Json, seen[0] as Json);
    for (const [name, field] of fieldsOf(type)) {
      const fieldType = typeOf(field);
      if (!(fieldType in ZEROS)) compare(fieldType, sent[name] as Json, seen[name] as Json);
      else if (sent[name] === ZEROS[fieldType]) {
        survives.set(`${type}.${name}`, survives.get(`${type}.${name}`) !== false && seen[name] === sent[name]);
      }
    }
  }

  for (const [type, { required = [] }] of definitions) {
    if (!type.startsWith("admission.")) continue;
    for (const [name, field] of fieldsOf(type))
      if (typeOf(field) in ZEROS)
        survives.set(`${type}.${name}`, required.includes(name) || !UNSEEN_PLAIN_FIELDS.includes(name));
  }

  const probed = resources.filter(({ apiVersion, isWritable }) => isWritable && !apiVersion.startsWith(UNSEEN_GROUP));
  const seen: Json[] = [];
  const webhook = await startWebhook(
    plane,
    probed.map(({ plural }) => plural),
    (object) => {
      if (object.metadata.name === "probe") seen.push(object);
    },
  );
  try {
    for (const { apiVersion, kind, type, path } of probed) {
      for (const context of CONTEXTS[kind] ?? [{}]) {
        const sent = allZeros(type, {
          ...context,
          apiVersion,
          kind,
          metadata: { name: "probe", managedFields: null },
        }) as Json;
        const { body } = await rawRequest(plane, "POST", `${path}?dryRun=All`, sent);
        if (seen.length === 0) throw new Error(`The probe of ${kind} did not reach the webhook: ${body.message}`);
        compare(type, sent, seen.splice(0)[0]);
      }
    }
  } finally {
    await webhook.stop();
  }
  return survives;
}
